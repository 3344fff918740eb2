//! An error as a code and a message, as the HTTP API gives one. Python picks the exception by the code.

use ibid::Error;
use pyo3::exceptions::PyException;
use pyo3::{PyErr, create_exception};

create_exception!(ibid._native, NativeError, PyException);

pub struct Failure {
    pub code: &'static str,
    pub message: String,
}

impl Failure {
    pub fn forked() -> Self {
        let message = "ibid was used before this process was forked, and cannot run in it. \
                       Make the first call after the fork, or start processes with the method \"spawn\"";
        Self { code: "forked", message: message.into() }
    }

    pub fn bug() -> Self {
        Self { code: "bug", message: "ibid hit a bug. Please report the lines that it wrote to standard error".into() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid(_) | Error::Input { .. } => "invalid",
            Error::NotFound(_) => "not_found",
            Error::Model { .. } | Error::Unavailable { .. } => "unavailable",
            _ => "internal",
        };
        Self { code, message: error.to_string() }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        // The caller wrote arguments, and never saw the JSON.
        let place = format!(" at line {} column {}", error.line(), error.column());
        Self { code: "invalid", message: error.to_string().replace(&place, "") }
    }
}

impl From<Failure> for PyErr {
    fn from(Failure { code, message }: Failure) -> Self {
        NativeError::new_err((code, message))
    }
}
