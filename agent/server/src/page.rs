//! The panel's files. `scripts/generate` builds them from `vscode-ext`, so that installing Helve needs no Node.js.

use std::io::Read;

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use flate2::read::GzDecoder;
use helve_workspace::Digest;
use uuid::Uuid;

const INDEX: &str = "index.html";
const SCRIPT: &str = "text/javascript; charset=utf-8";
/// The page has it where each response's own nonce goes.
const NONCE_MARK: &str = "{nonce}";
/// The diff editor adds a style sheet of its own, which the nonce allows.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; font-src 'self'; \
    img-src 'self' data:; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal: $kind:expr,)*) => {
        [$(($name, $kind, include_bytes!(concat!("../page/", $name, ".gz")))),*]
    };
}

static FILES: [(&str, &str, &[u8]); 11] = files! {
    "index.html": "text/html; charset=utf-8",
    "main.js": SCRIPT,
    "editor.js": SCRIPT,
    "worker.js": SCRIPT,
    "main.css": "text/css; charset=utf-8",
    "codicon.ttf": "font/ttf",
    "manifest.json": "application/manifest+json",
    "icon.svg": "image/svg+xml",
    "icon-192.png": "image/png",
    "icon-512.png": "image/png",
    "licenses.txt": "text/plain; charset=utf-8",
};

/// An empty `name` is the page itself.
pub(crate) fn respond(name: &str, request: &HeaderMap) -> Response {
    let wanted = if name.is_empty() { INDEX } else { name };
    let Some(&(name, kind, packed)) = FILES.iter().find(|(own, ..)| *own == wanted) else {
        return (StatusCode::NOT_FOUND, "There is no such file.\n").into_response();
    };
    let nonce = Uuid::new_v4().simple().to_string();
    let common = [
        (header::CONTENT_TYPE, kind.to_owned()),
        (header::CONTENT_SECURITY_POLICY, POLICY.replace(NONCE_MARK, &nonce)),
    ];
    if name == INDEX {
        let page = String::from_utf8_lossy(&unpacked(packed)).replace(NONCE_MARK, &nonce);
        return (common, [(header::CACHE_CONTROL, "no-store")], page).into_response();
    }
    let tag = format!("W/\"{:.16}\"", Digest::of(packed).to_string());
    let has = |name, part: &str| {
        request.get(name).and_then(|value| value.to_str().ok()).is_some_and(|all| all.contains(part))
    };
    let caching = [(header::CACHE_CONTROL, "no-cache"), (header::VARY, "Accept-Encoding"), (header::ETAG, &tag)];
    if has(header::IF_NONE_MATCH, &tag) {
        (StatusCode::NOT_MODIFIED, caching).into_response()
    } else if has(header::ACCEPT_ENCODING, "gzip") {
        (common, caching, [(header::CONTENT_ENCODING, "gzip")], packed).into_response()
    } else {
        (common, caching, unpacked(packed)).into_response()
    }
}

fn unpacked(packed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(packed).read_to_end(&mut bytes).expect("the build has compressed it");
    bytes
}
