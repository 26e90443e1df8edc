//! Fetching one file over HTTP.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use separate_base::{Error, Feed, Progress, Result, ensure};
use ureq::tls::{RootCerts, TlsConfig};

/// A download is given up when nothing has come for this long, or when it has taken the longer time in all.
const LONGEST_SILENCE: Duration = Duration::from_secs(15);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(600);

/// The file at `url`, which should have `size` bytes. No more than one byte beyond that is read.
pub(super) fn download(url: &str, size: u64, stage: &str, progress: Progress<'_>) -> Result<Vec<u8>> {
    let (address, mut bytes, mut last_heard) = (url.to_owned(), Vec::new(), Instant::now());
    for block in Feed::start(move || Ok(fetch(&address)?.take(size + 1))).map_err(Error::invalid)? {
        let block = block.map_err(Error::invalid)?;
        if !block.is_empty() {
            last_heard = Instant::now();
        }
        ensure!(last_heard.elapsed() < LONGEST_SILENCE, "nothing came for {} s", LONGEST_SILENCE.as_secs());
        bytes.extend(block);
        progress.report(stage, bytes.len() as u64, size)?;
    }
    Ok(bytes)
}

/// The usual proxy variables are honoured.
fn fetch(url: &str) -> io::Result<impl Read + use<>> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum ciphers, but the file is public, and aws-lc is slow to build"
    )]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let agent = ureq::Agent::config_builder().tls_config(tls.build()).timeout_global(Some(LONGEST_DOWNLOAD)).build();
    Ok(agent.new_agent().get(url).call().map_err(ureq::Error::into_io)?.into_body().into_reader())
}
