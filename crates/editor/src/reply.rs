//! The library's results as responses.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use separate_base::{Error, ErrorKind, Result};

use crate::view;

/// An error, as the page gets it.
pub(super) struct Refusal(Error);

pub(super) type Reply<T = Json<serde_json::Value>> = std::result::Result<T, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0.kind() {
            ErrorKind::Outdated => StatusCode::CONFLICT,
            ErrorKind::Io | ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (status, Json(view::error(&self.0))).into_response()
    }
}

/// Does `work` on a thread that may block, so that other requests are answered meanwhile.
pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Reply<T> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(|error| Error::new(ErrorKind::Internal, error))??)
}
