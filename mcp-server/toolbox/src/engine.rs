//! The child process: `QuickJS` with no file system, network, processes or modules, under limits.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

use helve_process::platform;
use helve_wording::keep_end;
use rquickjs::{Coerced, Context, Ctx, Error, Function, Module, Object, Promise, Runtime};

use crate::protocol::{CPU_TIME, MEMORY_MIB, Message, OUTPUT_MIB, ScriptRequest, out_of_time};

const PRELUDE: &str = include_str!("prelude.js");
const STACK_MIB: usize = 1;
const MAX_LOG_BYTES: usize = 2000;
const MAX_REJECTIONS: usize = 10_000;

#[derive(Default)]
struct Run {
    /// Time spent waiting for tools, which may wait for people.
    waited: Cell<Duration>,
    is_out_of_time: Cell<bool>,
    /// The end of what the script has logged.
    log: RefCell<String>,
    /// Errors that nothing has caught so far.
    rejections: RefCell<Vec<String>>,
}

/// Takes one request on stdin, and carries it out.
pub fn serve() -> io::Result<()> {
    let request: ScriptRequest = serde_json::from_str(&read_line()?)?;
    // The script's limit must be reached well before the thread's.
    let engine = std::thread::Builder::new().stack_size((16 * STACK_MIB) << 20).spawn(move || {
        // For what the engine's own limits cannot stop, such as one long step inside it, or a fault in it.
        platform::restrict_process(CPU_TIME + Duration::from_secs(1));
        carry_out(&request).map_or_else(Message::Failed, Message::Done)
    })?;
    let message = engine.join().map_err(|_| io::Error::other("the engine failed"))?;
    write_line(&serde_json::to_string(&message)?)
}

fn carry_out(request: &ScriptRequest) -> Result<serde_json::Value, String> {
    let run = Rc::new(Run::default());
    let started = Instant::now();
    let runtime = Runtime::new().map_err(|error| error.to_string())?;
    runtime.set_memory_limit(MEMORY_MIB << 20);
    runtime.set_max_stack_size(STACK_MIB << 20);
    let timed = Rc::clone(&run);
    runtime.set_interrupt_handler(Some(Box::new(move || {
        let may_be_over = started.elapsed().saturating_sub(timed.waited.get()) > CPU_TIME;
        timed.is_out_of_time.set(may_be_over && platform::cpu_time().is_none_or(|used| used > CPU_TIME));
        timed.is_out_of_time.get()
    })));
    let tracked = Rc::clone(&run);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(move |_, _, reason, is_handled| {
        let reason = format!("{:.1000}", reason.get::<Coerced<String>>().map(|text| text.0).unwrap_or_default());
        let mut rejections = tracked.rejections.borrow_mut();
        if !is_handled {
            // These are outside the engine's limit on memory.
            if rejections.len() < MAX_REJECTIONS {
                rejections.push(reason);
            }
        } else if let Some(index) = rejections.iter().rposition(|earlier| *earlier == reason) {
            rejections.remove(index);
        }
    })));
    let context = Context::full(&runtime).map_err(|error| error.to_string())?;
    let json = context.with(|ctx| evaluate(&ctx, request, &run).map_err(|error| explain(&ctx, &error, request, &run)));
    // The process is about to end, and freeing a full heap takes a while.
    std::mem::forget((context, runtime));
    let json = json?;
    if let Some(reason) = run.rejections.borrow().first() {
        return Err(format!("A promise that it did not await failed: {reason}"));
    }
    if json.len() > OUTPUT_MIB << 20 {
        return Err(format!(
            "Its result is over the limit of {OUTPUT_MIB} MiB on output. Return less, or write a file."
        ));
    }
    serde_json::from_str(&json).map_err(|error| format!("Its result cannot be read: {error}. Return plainer JSON."))
}

fn evaluate(ctx: &Ctx<'_>, request: &ScriptRequest, run: &Rc<Run>) -> rquickjs::Result<String> {
    let (waiting, logging) = (Rc::clone(run), Rc::clone(run));
    let bridge = Function::new(ctx.clone(), move |call: String| {
        let asked = Instant::now();
        let answer = write_line(&call).and_then(|()| read_line());
        waiting.waited.set(waiting.waited.get() + asked.elapsed());
        answer.map_err(Error::Io)
    })?;
    let log = Function::new(ctx.clone(), move |line: String| {
        let mut log = logging.log.borrow_mut();
        log.extend(["\n", &line]);
        keep_end(&mut log, MAX_LOG_BYTES);
    })?;
    let entries: Object<'_> = ctx.eval::<Function<'_>, _>(PRELUDE)?.call((bridge, log))?;
    let (module, loading) = Module::declare(ctx.clone(), request.path.as_str(), request.source.as_str())?.eval()?;
    loading.finish::<()>()?;
    let result: Promise<'_> = match &request.input {
        Some(input) => entries.get::<_, Function<'_>>("run")?.call((module.namespace()?, input.to_string()))?,
        None => entries.get::<_, Function<'_>>("describe")?.call((module.namespace()?,))?,
    };
    let json = result.finish()?;
    // Work that it started and did not await is still part of the call.
    ctx.drain_jobs().map_err(|error| error.into_value(ctx).map_or_else(|error| error, |thrown| ctx.throw(thrown)))?;
    Ok(json)
}

fn explain(ctx: &Ctx<'_>, error: &Error, request: &ScriptRequest, run: &Run) -> String {
    let thrown = ctx.catch();
    let stack = thrown.as_exception().and_then(rquickjs::Exception::stack).unwrap_or_default();
    let line =
        stack.split_once(&format!("{}:", request.path)).and_then(|(_, rest)| rest.split([':', ')', '\n']).next());
    let place = line.map_or_else(|| request.path.clone(), |line| format!("{}:{line}", request.path));
    let text = thrown.get::<Coerced<String>>().map(|text| text.0).unwrap_or_default();
    let problem = match error {
        _ if run.is_out_of_time.get() => out_of_time(),
        Error::WouldBlock => "It awaits a promise that nothing will ever settle.".to_owned(),
        // With no room even for an error, the engine throws null.
        Error::Exception | Error::Allocation if thrown.is_null() => {
            format!("It reached the limit of {MEMORY_MIB} MiB of memory, or else threw null. Keep less at a time.")
        }
        Error::Exception | Error::Allocation if text.contains("out of memory") || text.contains("string too long") => {
            format!("It reached the limit of {MEMORY_MIB} MiB of memory. Keep less at a time.")
        }
        Error::Exception if text.contains("call stack size") || text.contains("stack overflow") => {
            format!("It reached the limit of {STACK_MIB} MiB of stack. Look for a recursion that never ends.")
        }
        Error::Exception if text.contains("could not load module") => {
            "A saved tool cannot import. It reaches files and commands through `tools`.".to_owned()
        }
        Error::Exception => format!("{text:.4000}"),
        other => other.to_string(),
    };
    let log = run.log.borrow();
    format!("{place}: {problem}{}{log}", if log.is_empty() { "" } else { "\nIt logged:" })
}

fn read_line() -> io::Result<String> {
    let mut line = String::new();
    if io::stdin().read_line(&mut line)? == 0 {
        // Helve has gone. Exit, since a script could catch an error and go on.
        std::process::exit(1);
    }
    Ok(line)
}

fn write_line(line: &str) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{line}")
}
