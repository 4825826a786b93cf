//! One call: finds the step that the request is for, runs it, and builds the response.

mod input;

use jiff::Timestamp;
use prost::Message;

use crate::crossplane::proto::{RunFunctionRequest, RunFunctionResponse, Severity};
use crate::crossplane::{EncodeError, MAX_RESPONSE_BYTES, Reader};
use crate::problem::{Problem, Problems, Reason};
use crate::status::conditions;
use crate::xr::Kind;
use crate::{upbox, upboxset};

/// A response, and what the server counts and the CLI prints about it.
#[derive(Debug)]
pub struct Outcome {
    pub response: RunFunctionResponse,
    /// `None` when the request is for neither step.
    pub kind: Option<Kind>,
    pub problems: Vec<Problem>,
    /// Whether the XR is a set or a box alone that has expired, and still has a disk that is billed.
    pub has_expired_disk: bool,
}

impl Outcome {
    pub fn is_fatal(&self) -> bool {
        let mut results = self.response.results.iter();
        results.any(|result| result.severity() == Severity::Fatal)
    }
}

/// Answers one call. Equal requests at equal times give equal bytes, unless they make a class's seed.
pub fn run(mut request: RunFunctionRequest, now: Timestamp) -> Outcome {
    let (reader, problems) = (Reader::default(), Problems::default());
    let (kind, reply) = match input::read(&request, &reader, now, &problems) {
        Err(_) => (None, Ok(conditions::refusal(None, &problems.all()))),
        Ok((kind, call)) => {
            let reply = match kind {
                Kind::Upbox => upbox::run(&call, &problems),
                Kind::UpboxSet => upboxset::run(&call, &problems),
            };
            let reply = reply.and_then(|mut reply| {
                reply.announce_changes(call.conditions);
                reply.pin_resource_version_if_ready(call.xr())?;
                Ok(reply)
            });
            (Some(kind), reply)
        }
    };

    let has_expired_disk = reply.as_ref().is_ok_and(|it| it.has_expired_disk);
    let response = reply.map(|reply| reply.into_response(&mut request, &reader));
    let (reason, field, message) = match response {
        // Damaged bytes read as absent, so nothing that was decided from them can be trusted.
        _ if reader.saw_damage() => (
            Reason::MalformedRequest,
            "request",
            "holds a malformed protobuf Struct, or one with over 50,000 entries; check the earlier steps of the pipeline".into(),
        ),
        Ok(response) if response.encoded_len() <= MAX_RESPONSE_BYTES => {
            let problems = problems.into_vec();
            return Outcome { response, kind, problems, has_expired_disk };
        }
        Ok(_) | Err(EncodeError::TooLarge) => (
            Reason::ResponseTooLarge,
            "spec.parameters",
            "gives a response over the 4 MiB that Crossplane accepts; split the set by putting new users \
             in another one, or shorten the parameters that every box gets"
                .into(),
        ),
        Err(cause) => (
            Reason::MalformedRequest,
            "request",
            format!("has a value that cannot be passed on ({cause}); correct the composed Upbox that has it"),
        ),
    };
    let problems = Problems::default();
    problems.add(reason, field, message);
    if let Ok((Kind::UpboxSet, call)) = input::read(&request, &reader, now, &Problems::default()) {
        upboxset::warn_of_standing_expiry(&call, &problems);
    }
    refuse(request, kind, problems)
}

/// The answer to a call that panicked.
#[doc(hidden)]
pub fn internal_error(tag: String) -> Outcome {
    let mut request = RunFunctionRequest::default();
    request.meta.get_or_insert_default().tag = tag;
    let message =
        "made the function fail, and nothing was changed; report this with the function's log";
    let problems = Problems::default();
    problems.add(Reason::InternalError, "request", message);
    refuse(request, None, problems)
}

/// A Fatal that replaces whatever a step had to say.
fn refuse(mut request: RunFunctionRequest, kind: Option<Kind>, problems: Problems) -> Outcome {
    // Crossplane uses neither after a Fatal, and they may be what is too large.
    (request.desired, request.context) = (None, None);
    let reply = conditions::refusal(kind, &problems.all());
    let response = reply.into_response(&mut request, &Reader::default());
    Outcome {
        response,
        kind,
        problems: problems.into_vec(),
        has_expired_disk: false,
    }
}
