//! A bare HTTP/2 client, for what a gRPC client hides: half-sent calls, and one connection only.

use bytes::{BufMut, Bytes};
use function_upbox::crossplane::proto::{RunFunctionRequest, RunFunctionResponse};
use h2::{SendStream, client};
use prost::Message;
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tonic::{Code, Status};

use super::client::{V1, request, tag};
use super::process::{PATIENCE, Server};

const PREFIX_BYTES: usize = 5;

/// What goes before a gRPC message of `length` bytes.
pub fn prefix(length: usize) -> Vec<u8> {
    let mut prefix = vec![0];
    prefix.put_u32(length.try_into().unwrap());
    prefix
}

pub fn framed(request: &RunFunctionRequest) -> Vec<u8> {
    [prefix(request.encoded_len()), request.encode_to_vec()].concat()
}

/// One connection, which is never made again.
pub struct Connection {
    sender: client::SendRequest<Bytes>,
    driver: JoinHandle<Result<(), h2::Error>>,
}

impl Connection {
    pub async fn open(server: &Server) -> Self {
        let socket = TcpStream::connect(server.address).await.unwrap();
        socket.set_nodelay(true).unwrap();
        // As Crossplane does, it starts no call until it knows how many the server takes at once.
        let mut client = client::Builder::new();
        let handshake = client.initial_max_send_streams(0).handshake(socket);
        let (sender, driver) = handshake.await.unwrap();
        let driver = tokio::spawn(driver);
        Self { sender, driver }
    }

    /// Sends a call's headers and no more.
    pub async fn start(&self) -> Result<Call, h2::Error> {
        let request = http::Request::post(format!("http://localhost/{V1}/RunFunction"))
            .header("content-type", "application/grpc")
            .body(())
            .unwrap();
        let mut sender = self.sender.clone().ready().await?;
        let (response, body) = sender.send_request(request, false)?;
        Ok(Call { response, body })
    }

    /// Makes a whole call with `body` as its bytes.
    pub async fn call(&self, body: &[u8]) -> Result<RunFunctionResponse, Status> {
        self.start().await.unwrap().finish(body).await
    }

    pub async fn assert_answers(&self) {
        let response = self.call(&framed(&request("still here"))).await.unwrap();
        assert_eq!(tag(&response), "still here");
    }

    /// Waits until the server has closed the connection.
    pub async fn closed(self) {
        let _however_it_ended = timeout(PATIENCE, self.driver).await.unwrap();
    }
}

/// A call in flight.
pub struct Call {
    response: client::ResponseFuture,
    body: SendStream<Bytes>,
}

impl Call {
    pub fn send(&mut self, bytes: &[u8]) {
        self.send_shared(bytes.to_vec().into());
    }

    pub fn send_shared(&mut self, bytes: Bytes) {
        self.body.send_data(bytes, false).unwrap();
    }

    pub fn cancel(mut self) {
        self.body.send_reset(h2::Reason::CANCEL);
    }

    /// Sends the rest of the request, and waits for the answer.
    pub async fn finish(self, rest: &[u8]) -> Result<RunFunctionResponse, Status> {
        self.finish_with(rest.to_vec().into()).await
    }

    pub async fn finish_with(mut self, rest: Bytes) -> Result<RunFunctionResponse, Status> {
        self.end_with(rest);
        self.answer().await
    }

    pub fn end_with(&mut self, rest: Bytes) {
        self.body.send_data(rest, true).unwrap();
    }

    pub async fn answer(self) -> Result<RunFunctionResponse, Status> {
        let response = timeout(PATIENCE, self.response).await.unwrap().unwrap();
        if let Some(refusal) = Status::from_header_map(response.headers()) {
            return Err(refusal);
        }
        let mut body = response.into_body();
        let mut bytes = Vec::new();
        while let Some(data) = body.data().await {
            let data = data.unwrap();
            body.flow_control().release_capacity(data.len()).unwrap();
            bytes.put(data);
        }
        let trailers = body.trailers().await.unwrap().unwrap();
        assert_eq!(Status::from_header_map(&trailers).unwrap().code(), Code::Ok);
        Ok(RunFunctionResponse::decode(&bytes[PREFIX_BYTES..]).unwrap())
    }
}
