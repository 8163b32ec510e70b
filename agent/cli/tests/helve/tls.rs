//! Certificates and proxies, against a real TLS server on loopback.

use std::sync::Arc;

use helve_evals::ScriptedModel;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use serde_json::json;

use crate::support::{Project, finish, saved_forms};

pub(crate) struct Authority(pub(crate) CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub(crate) fn new(name: &str) -> Self {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.distinguished_name.push(DnType::CommonName, name);
        Self(CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap())
    }

    fn issue(&self, name: &str) -> (rcgen::Certificate, KeyPair) {
        let key = KeyPair::generate().unwrap();
        (CertificateParams::new([name.to_owned()]).unwrap().signed_by(&key, &self.0).unwrap(), key)
    }

    pub(crate) fn serve(&self, model: &ScriptedModel, name: &str, wants_client: bool) -> String {
        #[expect(deprecated, reason = "the provider that the binary uses")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let mut roots = rustls::RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        let verifier = if wants_client {
            WebPkiClientVerifier::builder_with_provider(Arc::new(roots), Arc::clone(&ring)).build().unwrap()
        } else {
            WebPkiClientVerifier::no_client_auth()
        };
        let (certificate, key) = self.issue(name);
        let config = rustls::ServerConfig::builder_with_provider(ring).with_safe_default_protocol_versions().unwrap();
        let config = config.with_client_cert_verifier(verifier);
        model.over_tls(
            config.with_single_cert(vec![certificate.der().clone()], key.serialize_der().try_into().unwrap()).unwrap(),
        )
    }
}

#[test]
fn a_ca_file_adds_to_the_systems_trust_for_its_own_provider_only() {
    let (company, public, model) =
        (Authority::new("Company"), Authority::new("Public"), ScriptedModel::start(["Hello."; 9]));
    let project = Project::new(&[("../system.pem", &public.0.pem())]);
    let url = company.serve(&model, "localhost", false);
    project.configure(&json!({ "model": "m", "providers": [
        { "name": "trusting", "baseUrl": url, "caFile": "~/ca.pem" },
        { "name": "plain", "baseUrl": url, "insecure": true },
        { "name": "public", "baseUrl": public.serve(&model, "localhost", false), "caFile": "~/ca.pem" },
        { "name": "misnamed", "baseUrl": company.serve(&model, "elsewhere.test", false), "caFile": "~/ca.pem" },
    ]}));
    let run = |provider| {
        finish(
            project.command(&["run", "Hi", "--provider", provider]).env("SSL_CERT_FILE", project.path("../system.pem")),
            "",
        )
    };

    run("trusting").exits(1).says("`caFile`").says("is not a file");
    project.write("../user/ca.pem", "no certificate here");
    run("trusting").exits(1).says("holds no PEM certificate");
    for bundle in saved_forms(&format!("# Two of them\n{}{}", Authority::new("Unrelated").0.pem(), company.0.pem())) {
        project.write("../user/ca.pem", bundle);
        run("trusting").exits(0);
    }
    run("public").exits(0);
    run("plain").exits(1).says("The certificate of plain is not trusted").says("`caFile`");
    run("misnamed").exits(1).says("The certificate of misnamed is not trusted");
}

#[test]
fn a_client_certificate_is_presented() {
    let (company, model) = (Authority::new("Company"), ScriptedModel::start(["Hello."]));
    let (certificate, key) = company.issue("me");
    let project = Project::new(&[
        ("../user/ca.pem", &company.0.pem()),
        ("../user/me.crt", &certificate.pem()),
        ("../user/me.key", &key.serialize_pem()),
    ]);
    let url = company.serve(&model, "localhost", true);
    project.configure(&json!({ "model": "m", "providers": [
        { "name": "known", "baseUrl": url, "caFile": "~/ca.pem", "clientCertFile": "~/me.crt", "clientKeyFile": "~/me.key" },
        { "name": "stranger", "baseUrl": url, "caFile": "~/ca.pem" },
    ]}));
    project.helve(&["run", "Hi", "--provider", "stranger"]).exits(1).says("stranger");
    project.helve(&["run", "Hi"]).exits(0);
}

#[test]
fn a_proxy_carries_requests_for_other_machines() {
    let proxy = ScriptedModel::start(["Hello."]);
    let project = Project::new(&[]);
    let mut command =
        project.command(&["run", "Hi", "--model", "m", "--base-url", "http://gateway.invalid/ai/v1?api-version=7"]);
    // Plain HTTP must work on a system with no certificates.
    command.env("SSL_CERT_FILE", "/dev/null").env("SSL_CERT_DIR", project.path(""));
    finish(command.env("HTTP_PROXY", format!("http://{}", proxy.address())), "").exits(0);
    assert_eq!(proxy.requests()[0].uri, "http://gateway.invalid/ai/v1/chat/completions?api-version=7");
}
