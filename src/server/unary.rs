//! gRPC's framing of one request and one response.
//!
//! tonic would gather a request as soon as it arrives, and say nothing when a response has been
//! sent. The [budget](super::budget) needs a say in the first and must learn of the second.

use bytes::{Buf, BufMut, Bytes};
use http::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use prost::Message;
use tonic::{Status, body::Body, metadata::GRPC_CONTENT_TYPE};

use super::budget::Share;

/// What comes before a message: whether it is compressed, and its length.
const PREFIX_BYTES: usize = 5;

/// A request whose length is known, and whose message is still to be read.
pub struct Announced {
    pub length: u32,
    start: Bytes,
    rest: Incoming,
}

impl Announced {
    pub async fn read(mut body: Incoming) -> Result<Self, Status> {
        let first = next_data(&mut body).await?;
        let mut start =
            first.ok_or_else(|| Status::cancelled("the call ended without a request"))?;
        while start.len() < PREFIX_BYTES {
            let more = next_data(&mut body).await?.ok_or_else(cut_off)?;
            start = [start, more].concat().into();
        }
        match (start.get_u8(), start.get_u32()) {
            (0, length) => Ok(Self {
                length,
                start,
                rest: body,
            }),
            _ => Err(Status::unimplemented("requests cannot be compressed")),
        }
    }

    pub async fn message(mut self) -> Result<Bytes, Status> {
        let length = self.length as usize;
        let mut message = Vec::with_capacity(length);
        let mut next = Some(self.start);
        while let Some(data) = next {
            if data.len() > length.saturating_sub(message.len()) {
                return Err(Status::internal(
                    "RunFunction takes one request, not several",
                ));
            }
            message.extend_from_slice(&data);
            next = next_data(&mut self.rest).await?;
        }
        match message.len() == length {
            true => Ok(message.into()),
            false => Err(cut_off()),
        }
    }
}

async fn next_data(body: &mut Incoming) -> Result<Option<Bytes>, Status> {
    let frame = body.frame().await.transpose();
    let frame = frame.map_err(|error| Status::from_error(error.into()))?;
    Ok(frame.and_then(|it| it.into_data().ok()))
}

fn cut_off() -> Status {
    Status::internal("Unexpected EOF in the request")
}

/// A response with its prefix. It keeps its share of the budget until HTTP/2 has sent it.
pub struct Encoded {
    bytes: Vec<u8>,
    _share: Share,
}

impl Encoded {
    pub fn new(message: &impl Message, mut share: Share) -> Self {
        let length = message.encoded_len();
        let mut bytes = Vec::with_capacity(length.saturating_add(PREFIX_BYTES));
        bytes.put_u8(0);
        bytes.put_u32(length as u32);
        message.encode_raw(&mut bytes);
        drop(share.split(share.num_permits().saturating_sub(length)));
        Self {
            bytes,
            _share: share,
        }
    }

    pub fn into_http(self) -> http::Response<Body> {
        let ok = (Status::GRPC_STATUS, HeaderValue::from_static("0"));
        let frames = [
            Frame::data(Bytes::from_owner(self)),
            Frame::trailers(HeaderMap::from_iter([ok])),
        ];
        let body = StreamBody::new(tokio_stream::iter(frames.map(Ok::<_, Status>)));
        let mut response = http::Response::new(Body::new(body));
        (response.headers_mut()).insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
        response
    }
}

impl AsRef<[u8]> for Encoded {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
