//! Asks the model, again if its call was malformed, and makes pieces of its reply.

mod attempt;
mod verdict;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use helve_providers::{Effort, Role, Sampling, Usage};
use helve_text_calls::render_result;
use tokio::sync::{mpsc, oneshot};

use self::attempt::{Attempt, Shown};
use self::verdict::Verdict;
use crate::chat::{Mode, Piece, Stop};
use crate::failure::Failure;
use crate::models::Opened;
use crate::prompt::{self, Prompt};

const MAX_ATTEMPTS: usize = 3;

pub(crate) struct Relay {
    pub(crate) opened: Arc<Opened>,
    pub(crate) prompt: Prompt,
    /// The user's, which wins over the client's.
    pub(crate) effort: Option<Effort>,
    pub(crate) is_streamed: bool,
    pub(crate) pieces: mpsc::Sender<Piece>,
    /// Told once the service has taken the request.
    pub(crate) accepted: Option<oneshot::Sender<()>>,
}

impl Relay {
    /// Dropping the future closes the connection with the service.
    pub(crate) async fn run(mut self) {
        let last = self.answer().await.map_or_else(Piece::Failed, |(stop, usage)| Piece::End(stop, usage));
        let _ = self.pieces.send(last).await;
    }

    async fn answer(&mut self) -> Result<(Stop, Usage), Failure> {
        let mut attempt = self.ask(self.is_streamed).await?;
        let mut usage = attempt.usage;
        // A stream cannot take its prose back, so a later attempt adds only what is missing.
        let streamed = self.is_streamed.then(|| attempt.shown.clone());
        let mut attempts = 1;
        let mut verdict = attempt.verdict(&self.prompt, false);
        while let Verdict::Malformed(fault) = &verdict
            && attempts < MAX_ATTEMPTS
        {
            let written = Some(attempt.transcript()).filter(|text| !text.is_empty()).unwrap_or("…").to_owned();
            let advice = render_result(&format!("Error: Nothing in this reply was run. {fault}"));
            prompt::add(&mut self.prompt.messages, Role::Assistant, written.into());
            prompt::add(&mut self.prompt.messages, Role::User, advice.into());
            attempts += 1;
            attempt = match self.ask(false).await {
                // The client's own request did fit.
                Err(failure) if failure.is_overflow() => break,
                asked => asked?,
            };
            usage.reply_tokens = usage.reply_tokens.saturating_add(attempt.usage.reply_tokens);
            verdict = attempt.verdict(&self.prompt, attempts == MAX_ATTEMPTS);
        }

        let is_forced = self.prompt.tools.as_ref().is_some_and(|tools| tools.mode == Mode::Required);
        let (stop, calls) = match verdict {
            Verdict::Whole(stop, calls) => (stop, calls),
            Verdict::Malformed(fault) => {
                let problem = format!(
                    "The model gave no usable reply in {attempts} tries. {}",
                    fault.split_inclusive(". ").next().unwrap_or_default().trim()
                );
                if is_forced {
                    return Err(Failure::of_model(problem));
                }
                // An error would make the client ask again and again, unseen.
                let said = &streamed.as_ref().unwrap_or(&attempt.shown).text;
                attempt.shown.text = format!("{said}{}[Helve: {problem}]", if said.is_empty() { "" } else { "\n\n" });
                (Stop::Done, Vec::new())
            }
        };
        let Shown { reasoning, text } = match streamed {
            Some(streamed) => attempt.shown.after(&streamed, !calls.is_empty()),
            None => attempt.shown,
        };
        let texts = [
            (!reasoning.is_empty()).then_some(Piece::Reasoning(reasoning)),
            (!text.is_empty()).then_some(Piece::Text(text)),
        ];
        for piece in texts.into_iter().flatten().chain(calls.into_iter().map(Piece::Call)) {
            let _ = self.pieces.send(piece).await;
        }
        Ok((stop, usage))
    }

    async fn ask(&mut self, is_live: bool) -> Result<Attempt, Failure> {
        let Opened { model, has_unopened_reasoning } = &*self.opened;
        let options = &self.prompt.options;
        let sampling = Sampling {
            effort: self.effort.as_ref().or(options.effort.as_ref()),
            temperature: options.temperature,
            top_p: options.top_p,
            max_tokens: options.max_tokens,
            // It would leave no way to write a call.
            output_schema: options
                .output_schema
                .as_ref()
                .filter(|_| self.prompt.tools.as_ref().is_none_or(|tools| tools.mode == Mode::None)),
            is_relayed: true,
            grammar: None,
        };
        let failed = |error| Failure::of_request(&error, self.prompt.tokens(), model.context_size().tokens);
        let stream = model.ask(&self.prompt.messages, sampling, &drop).await.map_err(failed)?;
        self.accepted.take().map(|accepted| accepted.send(()));
        let live = is_live.then_some(&self.pieces);
        let attempt = Attempt::read(stream, &self.prompt, live, has_unopened_reasoning.load(Ordering::Relaxed))
            .await
            .map_err(failed)?;
        // A reply that was cut short may not have reached the end of its reasoning.
        if let (Some(reply), None) = (&attempt.reply, &attempt.stop) {
            has_unopened_reasoning.store(reply.has_unopened_reasoning, Ordering::Relaxed);
        }
        Ok(attempt)
    }
}
