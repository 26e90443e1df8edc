//! Keeps out other sites, other users of this computer, and anything that the page did not bring along.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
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

pub(super) struct Guard {
    port: u16,
    /// The first part of every path. A cookie would also go to every other server on this computer.
    pub token: String,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|error| Error::new(ErrorKind::Io, format!("no random numbers: {error}")))?;
        Ok(Self { port, token: format!("{:032x}", u128::from_le_bytes(secret)) })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    fn allows(&self, request: &Request) -> bool {
        let value = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        // A site that points its own name at this computer still sends that name. The port may be a tunnel's.
        let host = value(header::HOST).unwrap_or_default();
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        ["127.0.0.1", "localhost"].contains(&name)
            && value(header::ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
            // Hashes are compared in constant time.
            && blake3::hash(token.as_bytes()) == blake3::hash(self.token.as_bytes())
    }
}

pub(super) async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = if guard.allows(&request) {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "Use the address that `separate edit` printed. It changes with each start.\n")
            .into_response()
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}
