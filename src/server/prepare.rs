//! All that can be checked before a port is bound.

use std::path::PathBuf;

use super::credentials::{Credentials, Files};
use super::runtime::settings::{Findings, Settings};
use crate::store::{BadUrl, DatabaseUrl};

/// Settings, with the files that they name read and found good.
pub(crate) struct Prepared {
    pub settings: Settings,
    pub(super) database: Option<DatabaseUrl>,
    pub(super) files: Files,
    pub(super) credentials: Credentials,
}

#[derive(Debug, thiserror::Error)]
enum StorageFault {
    #[error("record_dir: cannot use {}: {}", .0.display(), .1)]
    RecordDir(PathBuf, std::io::Error),
    #[error("in_memory and database_url cannot both be set")]
    TwoStores,
    #[error("database_url: {0}")]
    Url(#[from] BadUrl),
    #[error("database_ca and the URL's sslrootcert cannot both be set")]
    TwoRoots,
}

impl Prepared {
    /// Fit to start only if `findings` has no faults.
    pub fn new(settings: Settings, findings: &mut Findings) -> Prepared {
        if let Some(folder) = &settings.record_dir
            && let Err(error) = std::fs::create_dir_all(folder)
        {
            findings.fault(StorageFault::RecordDir(folder.clone(), error));
        }
        let database = findings.passed(database(&settings)).flatten();
        // These come first, so that a change while the others are read is not missed.
        let files = Files::read(&settings, database.as_ref());
        let credentials = Credentials::read(&settings, database.as_ref(), findings);
        Prepared { settings, database, files, credentials }
    }

    /// These settings and the defaults, whatever the environment says.
    pub(super) fn with_only(settings: &[(&str, &str)]) -> anyhow::Result<Prepared> {
        let flags: Vec<_> = settings.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect();
        let mut findings = Findings::default();
        let settings = Settings::load(None, std::iter::empty(), &flags, &mut findings);
        match settings.map(|settings| Prepared::new(settings, &mut findings)) {
            Some(prepared) if findings.faults.is_empty() => Ok(prepared),
            _ => anyhow::bail!("{}", findings.list_faults("; ")),
        }
    }
}

fn database(settings: &Settings) -> Result<Option<DatabaseUrl>, StorageFault> {
    let Some(url) = &settings.database_url else { return Ok(None) };
    if settings.in_memory {
        return Err(StorageFault::TwoStores);
    }
    let mut url = DatabaseUrl::parse(&url.0)?;
    match &settings.database_ca {
        Some(_) if url.root_certificate.is_some() => return Err(StorageFault::TwoRoots),
        Some(path) => url.trust_only(path.clone()),
        None => {}
    }
    Ok(Some(url))
}
