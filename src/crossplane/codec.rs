//! The codec of the generated gRPC services: prost's, with a limit on the number of fields.
//!
//! prost gives each field a value of its own, and two bytes can make one of fifty: 32 MB of empty
//! entries would take half a gigabyte.

use std::marker::PhantomData;

use bytes::Buf;
use prost::Message;
use tonic::Status;
use tonic::codec::{self, DecodeBuf};
use tonic_prost::ProstEncoder;

use super::wire::{self, Payload};

/// A set of 1,000 has some 4,000. What is in a `Struct` is not decoded, and does not count.
const MAX_FIELDS: usize = 125_000;

/// Where in a message prost makes a value for each field.
pub enum Layout {
    /// In the message itself, and within the fields of these numbers.
    Fields(&'static [(u8, Layout)]),
    /// At every byte, as in a packed list.
    Packed,
}

impl Layout {
    /// It stops counting soon after the limit. `None` if the message is malformed.
    fn count(&self, mut message: &[u8]) -> Option<usize> {
        let Self::Fields(nested) = self else {
            return Some(message.len());
        };
        let mut count = 0_usize;
        while !message.is_empty() && count <= MAX_FIELDS {
            let (number, payload) = wire::take_field(&mut message)?;
            let within = match (payload, nested.iter().find(|(it, _)| *it == number)) {
                (Payload::Delimited(bytes), Some((_, layout))) => layout.count(bytes)?,
                _ => 0,
            };
            count = count.saturating_add(within).saturating_add(1);
        }
        Some(count)
    }
}

pub trait Received: Message + Default + 'static {
    const LAYOUT: Layout;
}

#[derive(Default)]
pub struct Codec<Out, In>(PhantomData<(Out, In)>);

impl<Out: Message + Default + 'static, In: Received> codec::Codec for Codec<Out, In> {
    type Encode = Out;
    type Decode = In;
    type Encoder = ProstEncoder<Out>;
    type Decoder = Self;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::default()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<Out, In: Received> codec::Decoder for Codec<Out, In> {
    type Item = In;
    type Error = Status;

    fn decode(&mut self, message: &mut DecodeBuf) -> Result<Option<In>, Status> {
        let message = message.copy_to_bytes(message.remaining());
        let fields_at_most = match message.len() {
            short @ ..=MAX_FIELDS => Some(short),
            _ => In::LAYOUT.count(&message),
        };
        match fields_at_most {
            Some(..=MAX_FIELDS) => In::decode(message)
                .map(Some)
                .map_err(|error| Status::internal(error.to_string())),
            Some(_) => Err(Status::resource_exhausted(
                "the message has over 125,000 resources and other fields; check the earlier steps of the pipeline",
            )),
            None => Err(Status::internal("the message is not protobuf")),
        }
    }
}
