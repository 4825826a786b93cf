//! The least that a tonic server can spend on a call: it receives the whole request, decodes none
//! of it, and answers with fixed bytes. Its runtime and transport are set up as function-upbox's.
//!
//! Arguments: ADDRESS RESPONSE_BYTES STREAM_WINDOW CONNECTION_WINDOW FRAME_SIZE

use std::{convert::Infallible, env, error::Error, future};

use bytes::{Buf, BufMut};
use hyper::{server::conn::http2, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::{io::BufReader, net::TcpListener};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::server::{Grpc, UnaryService};
use tonic::{Request, Response, Status};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = env::args().skip(1).collect();
    let [address, size, stream_window, connection_window, frame_size] = &args[..] else {
        return Err("give an address, the response's size and three HTTP/2 settings".into());
    };
    let floor = Floor(vec![b'x'; size.parse()?].leak());
    let service = service_fn(move |request| async move {
        let mut grpc = Grpc::new(floor).max_decoding_message_size(32 << 20);
        Ok::<_, Infallible>(grpc.unary(floor, request).await)
    });

    let mut http2 = http2::Builder::new(TokioExecutor::new());
    http2
        .auto_date_header(false)
        .initial_stream_window_size(stream_window.parse::<u32>()?)
        .initial_connection_window_size(connection_window.parse::<u32>()?)
        .max_frame_size(frame_size.parse::<u32>()?);

    let listener = TcpListener::bind(address).await?;
    loop {
        let (socket, _) = listener.accept().await?;
        socket.set_nodelay(true)?;
        let socket = BufReader::with_capacity(64 << 10, socket);
        tokio::spawn(http2.serve_connection(TokioIo::new(socket), service));
    }
}

/// Both the service and its codec, holding the answer.
#[derive(Clone, Copy)]
struct Floor(&'static [u8]);

impl UnaryService<()> for Floor {
    type Response = ();
    type Future = future::Ready<Result<Response<()>, Status>>;

    fn call(&mut self, _: Request<()>) -> Self::Future {
        future::ready(Ok(Response::new(())))
    }
}

impl Codec for Floor {
    type Encode = ();
    type Decode = ();
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        *self
    }

    fn decoder(&mut self) -> Self {
        *self
    }
}

impl Decoder for Floor {
    type Item = ();
    type Error = Status;

    fn decode(&mut self, request: &mut DecodeBuf<'_>) -> Result<Option<()>, Status> {
        request.advance(request.remaining());
        Ok(Some(()))
    }
}

impl Encoder for Floor {
    type Item = ();
    type Error = Status;

    fn encode(&mut self, (): (), response: &mut EncodeBuf<'_>) -> Result<(), Status> {
        response.put_slice(self.0);
        Ok(())
    }
}
