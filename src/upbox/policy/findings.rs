//! What the policy has against a box, gathered until it is known whether Crossplane has answered.

use crate::problem::{Problems, Reason};
use crate::spec::Parameter;
use crate::spec::policy::Breach;

pub const NOT_BUILT: &str = "the box is not built";

/// A refusal is worded before a remark, as a condition takes the reason of its first problem.
#[derive(Default)]
pub struct Findings {
    /// With no parameter, it is about the whole box.
    pub refusals: Vec<(Option<Parameter>, String)>,
    remarks: Vec<(Parameter, String)>,
}

impl Findings {
    pub fn refuse(&mut self, breach: &Breach, outcome: &str, remedy: &str) {
        (self.refusals).push((Some(breach.parameter), breach.refusal(outcome, remedy)));
    }

    pub fn remark(&mut self, breach: &Breach) {
        let remark = breach.remark("the box is");
        self.remarks.extend(remark.map(|it| (breach.parameter, it)));
    }

    pub fn report(self, problems: &Problems) {
        for (parameter, message) in self.refusals {
            let field = parameter.map_or("spec.parameters".into(), |it| it.to_string());
            problems.add(Reason::RefusedByPolicy, field, message);
        }
        for (parameter, message) in self.remarks {
            problems.add(Reason::PredatesLimit, parameter, message);
        }
    }
}
