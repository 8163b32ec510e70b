//! What a person is shown, to pair a browser with.

use qrcode::render::unicode::Dense1x2;
use qrcode::{Color, EcLevel, QrCode};
use schemars::JsonSchema;
use serde::Serialize;
use url::Url;

use crate::access::{INVITATION_MINUTES, PairingSecrets};

#[derive(Serialize, JsonSchema)]
pub struct Invitation {
    /// It pairs the browser that opens it.
    pub link: String,
    /// Where to type `code` instead.
    pub url: String,
    pub code: String,
    pub minutes: u64,
    /// The rows of the link's QR code, with 1 for dark. Empty if the link is too long for one.
    pub modules: Vec<String>,
}

impl Invitation {
    /// A browser never sends a fragment, so neither a log nor a link's preview gets the secret.
    pub(crate) fn new(url: &Url, PairingSecrets { link, code, .. }: &PairingSecrets) -> Self {
        let link = format!("{url}#pair={link}");
        let row = |row: &[Color]| row.iter().map(|color| color.select('1', '0')).collect();
        let modules = qr_code(&link).map(|qr| qr.to_colors().chunks(qr.width()).map(row).collect()).unwrap_or_default();
        let (first, second) = code.split_at(code.len() / 2);
        Self { link, url: url.to_string(), code: format!("{first}-{second}"), minutes: INVITATION_MINUTES, modules }
    }

    /// In half blocks, for light text on a dark ground.
    pub fn qr_text(&self) -> String {
        let draw = |qr: QrCode| qr.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
        qr_code(&self.link).map(draw).unwrap_or_default()
    }

    pub fn instructions(&self) -> String {
        let Self { url, code, minutes, .. } = self;
        format!("The link pairs one browser, within {minutes} minutes. So does the code {code}, typed at {url}")
    }
}

/// A screen shows it undamaged, so the smallest will do.
fn qr_code(link: &str) -> Option<QrCode> {
    QrCode::with_error_correction_level(link, EcLevel::L).ok()
}
