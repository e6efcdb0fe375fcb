//! Where an agent's tool calls are checked, and written down before they are accepted.

use anyhow::Result;

use super::inbound::ToolReply;
use super::reporter::Reporter;
use crate::job::{Tool, ToolCall};
use crate::lifecycle::payload::{Contract, Note, Questions};
use crate::lifecycle::{Delivery, Report};

const MOST_NOTES: u32 = 200;

pub struct Desk {
    contract: Contract,
    notes: u32,
    /// The first accepted `submit` or `ask_human`, which is final.
    pub delivery: Option<Delivery>,
}

impl Desk {
    pub fn new(contract: Contract) -> Self {
        Self { contract, notes: 0, delivery: None }
    }

    pub fn receive(
        &mut self,
        ToolCall { tool, payload }: ToolCall,
        reporter: &mut Reporter,
    ) -> Result<ToolReply> {
        let report = match tool {
            _ if self.delivery.is_some() => {
                Err("This job has its result already. End your turn now.".to_owned())
            }
            Tool::Note if self.notes == MOST_NOTES => Err(format!("A job may leave {MOST_NOTES} notes.")),
            Tool::Note => Note::accept(payload).map(|text| Report::Note { text }),
            Tool::Submit => self.contract.accept(payload).map(Delivery::Submission).map(accepted),
            Tool::AskHuman => Questions::accept(payload).map(Delivery::Questions).map(accepted),
        };
        let report = match report {
            Ok(report) => report,
            Err(why) => {
                reporter.notice(format!("Refused {tool}: {why}"));
                return Ok(Err(why));
            }
        };
        reporter.report(&report)?;
        reporter.notice(format!("Accepted {tool}."));
        match report {
            Report::Accepted { delivery } => self.delivery = Some(delivery),
            _ => self.notes += 1,
        }
        let reply = match tool {
            Tool::Note => "Noted.",
            Tool::Submit => "Accepted. Change nothing more, and end your turn now.",
            Tool::AskHuman => {
                "The questions are stored. End your turn now; you will be started again with the answers."
            }
        };
        Ok(Ok(reply.to_owned()))
    }
}

fn accepted(delivery: Delivery) -> Report {
    Report::Accepted { delivery }
}
