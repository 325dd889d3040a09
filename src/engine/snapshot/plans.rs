//! A plan's version and texts, as saved worlds and recordings hold them.

use std::sync::Arc;

use super::bytes::{Reader, Writer, damaged};
use super::format::Format;
use crate::engine::api::{LoadError, VersionedPlan};
use crate::plan::source::{Source, UsedFiles};
use crate::plan::{Plan, PlanLimits};

pub struct SavedPlan {
    pub name: String,
    pub version: u64,
    pub source: Source,
}

impl SavedPlan {
    pub fn write(plan: &VersionedPlan, format: Format, out: &mut Writer) {
        let Source { file_name, text, files } = &plan.plan.source;
        out.text(plan.plan.name());
        out.value(plan.version);
        out.text(file_name);
        out.text(text);
        if format >= Format::Two {
            out.count(files.len());
            for (path, text) in files {
                out.text(path);
                out.text(text);
            }
        }
    }

    pub fn read(format: Format, input: &mut Reader) -> Result<SavedPlan, LoadError> {
        let (name, version) = (input.text()?.to_owned(), input.value()?);
        let (file_name, text, mut files) = (input.text()?.to_owned(), input.text()?.to_owned(), UsedFiles::new());
        for _ in 0..if format >= Format::Two { input.count()? } else { 0 } {
            files.insert(input.text()?.to_owned(), input.text()?.to_owned());
        }
        Ok(SavedPlan { name, version, source: Source { file_name, text, files } })
    }

    pub fn compile(&self) -> Result<VersionedPlan, LoadError> {
        match Plan::from_source(&self.source, &PlanLimits::HIGHEST) {
            Ok(plan) if plan.name() == self.name && self.version != 0 => {
                Ok(VersionedPlan { plan: Arc::new(plan), version: self.version })
            }
            _ => Err(damaged("a plan in it does not compile")),
        }
    }
}
