//! Keeps out other sites, other users of this computer, and anything that the page did not bring along.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use separate_base::{Error, ErrorKind, Result};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, a browser would hide the page's origin from this server too.
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

const TICKET_LIFE: Duration = Duration::from_secs(60);

pub(super) struct Guard {
    port: u16,
    /// The first part of every path. A cookie would also go to every other server on this computer.
    pub token: String,
    /// A secret that can be exchanged for the token once, and when it was made.
    ticket: Mutex<Option<(String, Instant)>>,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self { port, token: secret()?, ticket: Mutex::default() })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// The address of a new ticket, which takes the place of any other.
    pub fn ticket(&self) -> Result<String> {
        let ticket = secret()?;
        *self.ticket.lock().unwrap_or_else(PoisonError::into_inner) = Some((ticket.clone(), Instant::now()));
        Ok(format!("http://127.0.0.1:{}/{ticket}/", self.port))
    }

    fn redeem(&self, given: &str) -> bool {
        let mut ticket = self.ticket.lock().unwrap_or_else(PoisonError::into_inner);
        ticket.take_if(|(ticket, _)| is_same(ticket, given)).is_some_and(|(_, made)| made.elapsed() < TICKET_LIFE)
    }
}

fn secret() -> Result<String> {
    let mut secret = [0; 16];
    getrandom::fill(&mut secret).map_err(|error| Error::new(ErrorKind::Io, format!("no random numbers: {error}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(secret)))
}

/// Hashes are compared in constant time.
fn is_same(secret: &str, given: &str) -> bool {
    blake3::hash(secret.as_bytes()) == blake3::hash(given.as_bytes())
}

/// Whether a request is meant for this computer, and comes from no other site.
fn is_local(request: &Request) -> bool {
    let value = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    // A site that points its own name at this computer still sends that name. The port may be a tunnel's.
    let host = value(header::HOST).unwrap_or_default();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost"].contains(&name)
        && value(header::ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
}

pub(super) async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let (is_local, given) = (is_local(&request), request.uri().path().split('/').nth(1).unwrap_or_default());
    let mut response = if is_local && is_same(&guard.token, given) {
        next.run(request).await
    } else if is_local && guard.redeem(given) {
        Redirect::to(&format!("/{}/", guard.token)).into_response()
    } else {
        (StatusCode::FORBIDDEN, "Use the address that `separate edit` printed. It changes with each start.\n")
            .into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}
