//! Fetching one file over HTTP.

use std::io::Read;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use separate_base::{Error, Progress, Result};
use ureq::tls::{RootCerts, TlsConfig};

/// A download is given up when nothing has come for this long, or when it has taken the longer time in all.
const LONGEST_SILENCE: Duration = Duration::from_secs(15);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(600);

/// The file at `url`, which should have `size` bytes. No more than one byte beyond that is read.
pub(super) fn download(url: &str, size: u64, stage: &str, progress: Progress<'_>) -> Result<Vec<u8>> {
    let failed = |cause: &dyn std::fmt::Display| Error::invalid(cause);
    // A thread of its own does the waiting, so that the user can cancel at any moment.
    let ((sender, pieces), address) = (mpsc::channel(), url.to_owned());
    let fetch = move || {
        if let Err(error) = fetch(&address, size + 1, &sender) {
            drop(sender.send(Err(error)));
        }
    };
    std::thread::Builder::new().spawn(fetch).map_err(|error| failed(&error))?;

    let (mut bytes, mut last_heard) = (Vec::new(), Instant::now());
    loop {
        progress.report(stage, bytes.len() as u64, size)?;
        match pieces.recv_timeout(Duration::from_millis(100)) {
            Ok(piece) => {
                bytes.extend(piece.map_err(|error| failed(&error))?);
                last_heard = Instant::now();
            }
            Err(RecvTimeoutError::Disconnected) => return Ok(bytes),
            Err(RecvTimeoutError::Timeout) if last_heard.elapsed() > LONGEST_SILENCE => {
                return Err(failed(&format_args!("nothing came for {} s", LONGEST_SILENCE.as_secs())));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

type Piece = std::result::Result<Vec<u8>, ureq::Error>;

/// Sends the body in pieces, until it ends or nobody is listening. The usual proxy variables are honoured.
fn fetch(url: &str, limit: u64, pieces: &Sender<Piece>) -> std::result::Result<(), ureq::Error> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum ciphers, but the file is public, and aws-lc is slow to build"
    )]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let agent = ureq::Agent::config_builder().tls_config(tls.build()).timeout_global(Some(LONGEST_DOWNLOAD)).build();
    let mut body = agent.new_agent().get(url).call()?.into_body().into_reader().take(limit);
    let mut buffer = vec![0; 1 << 16];
    loop {
        let count = body.read(&mut buffer)?;
        if count == 0 || pieces.send(Ok(buffer[..count].to_vec())).is_err() {
            return Ok(());
        }
    }
}
