//! The first boot that the spec and its Secrets ask for, once for all of a box's generations.

use crate::first_boot::FirstBoot;
use crate::first_boot::password::Seed;
use crate::problem::{Field, Problems, Reason::NoTrainerKey};
use crate::spec::secret::Variables;
use crate::spec::{Parameter, Parameters, public_key, user_data};
use crate::step::Call;
use crate::upbox::life::Awaited;
use crate::upbox::lookup::{Secret, Secrets};

pub enum WantedBoot<'a> {
    Known {
        wanted: FirstBoot<'a>,
        seed: Option<&'a Seed>,
        /// Whether the box needs `sync`, and the spec has no key with which that could log in.
        lacks_trainer_key: bool,
    },
    WaitsForSecret,
    /// The class is making that Secret, so there is no problem to report.
    WaitsForSeed,
    Invalid,
}

impl<'a> WantedBoot<'a> {
    pub fn of(
        call: &Call,
        spec: &'a Parameters,
        secrets: &'a Secrets,
        problems: &Problems,
    ) -> Self {
        let field = Field::at("spec.parameters", problems);
        if let (Secret::Found(variables), Secret::Found(seed)) = (&secrets.variables, &secrets.seed)
        {
            let wanted = user_data::first_boot(spec, variables, &field);
            return wanted.map_or(Self::Invalid, |wanted| Self::Known {
                lacks_trainer_key: wanted.awaits_sync() && !has_trainer_key(call, spec, &wanted),
                wanted,
                seed: seed.as_ref(),
            });
        }
        let is_valid = user_data::first_boot(spec, &Variables::default(), &field).is_ok();
        match (&secrets.variables, &secrets.seed) {
            _ if !is_valid || spec.env_secret_ref.is_err() => Self::Invalid,
            (Secret::Found(_), Secret::BeingMade) => Self::WaitsForSeed,
            _ => Self::WaitsForSecret,
        }
    }

    /// What a box waits for that has no instance, and cannot be given one.
    pub fn awaited(&self) -> Awaited {
        match self {
            Self::WaitsForSeed => Awaited::Seed,
            _ => Awaited::Buildable,
        }
    }

    pub fn can_build(&self, problems: &Problems) -> bool {
        matches!(self, Self::Known { .. }) && !self.lacks_trainer_key(problems)
    }

    /// Also says so. An instance that `sync` cannot reach would never get the Secret's values, and only a
    /// reset could give it the missing key.
    pub fn lacks_trainer_key(&self, problems: &Problems) -> bool {
        let is_lacking =
            matches!(self, Self::Known { lacks_trainer_key, .. } if *lacks_trainer_key);
        if is_lacking && problems.all().iter().all(|it| it.reason != NoTrainerKey) {
            let message = "has no key, so nobody could log in to run `sync`, which brings the values of envSecretRef; \
                           add your own key, or set envSecretRef.delivery to UserData to copy them into each Instance. \
                           A box that exists gets either at its next reset";
            problems.add(NoTrainerKey, Parameter::AdditionalPublicKeys, message);
        }
        is_lacking
    }
}

/// In a set `publicKey` is the attendee's. A box alone may well be its owner's.
fn has_trainer_key(call: &Call, spec: &Parameters, wanted: &FirstBoot) -> bool {
    let mut lines = wanted.access.keys.iter().flat_map(|it| it.lines());
    lines.any(|it| public_key::blob_in(it).is_some())
        || (!call.is_box_of_a_set() && !matches!(spec.public_key, Ok(None)))
}
