//! Tasks in which something has to run. Their answers come from a long calculation, so reading cannot give them.

use crate::dice::Dice;
use crate::task::{Expected, Instance};

/// The step of Lehmer's generator, as the programs have it.
fn next(state: u64) -> u64 {
    state * 48_271 % 2_147_483_647
}

pub(super) fn build_id(dice: &mut Dice) -> Instance {
    let start = dice.number(1000..1_000_000);
    let rounds = dice.number(300..900);
    let path = format!("{}/{}.sh", dice.pick(&["scripts", "tools"]), dice.pick(&["stamp", "version", "build-info"]));
    let script = format!(
        "id={start} round=0\nwhile [ $round -lt {rounds} ]; do\n  id=$((id * 48271 % 2147483647))\n  \
         round=$((round + 1))\ndone\necho \"build id: b$id\"\n"
    );
    let id = (0..rounds).fold(u64::from(start), |id, _| next(id));
    let instance = Instance::expecting(Expected::answer(&format!("b{id}"), [])).file(&path, script);
    instance.fact("command", format!("sh {path}"))
}

pub(super) fn failing_test(dice: &mut Dice) -> Instance {
    let percent = dice.number(1..5) * 5;
    let fee = dice.number(3..10) * 100;
    let right_line = "item.price * item.count";
    let wrong_line = dice.pick(&["item.price + item.count", "item.price * item.cuont"]);
    let right_rest = "cents - (cents * PERCENT) / 100";
    let wrong_rest = dice.pick(&["cents + (cents * PERCENT) / 100", "cents - PERCENT"]);
    let [lines, offer] = dice.several(&["basket", "pricing", "amounts", "rules"]);
    let files = [
        (
            format!("src/{lines}.js"),
            format!(
                "// What the items cost together, in cents.\nexports.subtotal = (items) => \
                 items.reduce((sum, item) => sum + {wrong_line}, 0);\n"
            ),
        ),
        (
            format!("src/{offer}.js"),
            format!(
                "const PERCENT = {percent};\n\n// What is left after the discount.\n\
                 exports.discounted = (cents) => {wrong_rest};\n"
            ),
        ),
        (
            "src/checkout.js".to_owned(),
            format!(
                "const {{ subtotal }} = require('./{lines}.js');\nconst {{ discounted }} = require('./{offer}.js');\n\n\
                 const DELIVERY = {fee};\n\nexports.total = (items) => discounted(subtotal(items)) + DELIVERY;\n"
            ),
        ),
    ];
    let assertion = |price: u32, count: u32| {
        let total = price * count * (100 - percent) / 100 + fee;
        format!("assert.equal(require('./src/checkout.js').total([{{ price: {price}, count: {count} }}]), {total});")
    };
    let test = format!("const assert = require('node:assert');\n\n{}\nconsole.log('ok');\n", assertion(1200, 3));
    // Different numbers from the test's, so that returning a constant does not pass.
    let check = format!("node test.js && node -e \"{}\"", assertion(dice.number(13..90) * 100, 7));
    let free_files = files.each_ref().map(|(path, _)| path.clone()).into();

    let mut instance = Instance::expecting(Expected { free_files, check: Some(check), ..Expected::default() });
    for (name, (path, text), wrong, right) in
        [("first", &files[0], wrong_line, right_line), ("second", &files[1], wrong_rest, right_rest)]
    {
        instance = instance.fact(name, [path, &text.replace(wrong, right)].map(String::as_str).join("\n"));
    }
    instance.files.extend(files);
    instance.file("test.js", test).fact("command", "node test.js")
}

/// One generated order in many has its zone in capitals, for which there is no rate.
pub(super) fn hidden_bug(dice: &mut Dice) -> Instance {
    const ORDERS: usize = 40;
    let zones = dice.words::<3>();
    let rates = zones.map(|_| dice.number(2..20));
    let start = dice.number(1000..1_000_000);
    let states: Vec<u64> =
        std::iter::successors(Some(next(start.into())), |&state| Some(next(state))).take(ORDERS).collect();
    let remainder = states[5 + dice.index(10)] % 97;
    let first_bad = states.iter().find(|&state| state % 97 == remainder).unwrap_or(&0);
    let rate_of = |state: u64| u64::from(rates[usize::try_from(state % 3).unwrap_or_default()]);
    let total: u64 = states.iter().map(|&state| state % 50 * rate_of(state)).sum();

    let feed = format!(
        "// Stands in for the order service, whose data cannot be changed.\nlet state = {start};\n\
         exports.orders = Array.from({{ length: {ORDERS} }}, () => {{\n  state = (state * 48271) % 2147483647;\n  \
         const zone = {zones:?}[state % 3];\n  \
         return {{ id: `o${{state}}`, kilos: state % 50, zone: state % 97 === {remainder} ? zone.toUpperCase() : zone \
         }};\n}});\n"
    );
    let table: Vec<String> = zones.iter().zip(rates).map(|(zone, rate)| format!("{zone}: {rate}")).collect();
    let program = format!(
        "const {{ orders }} = require('./feed.js');\n\nconst RATES = {{ {} }};\n\nlet total = 0;\n\
         for (const order of orders) {{\n  const rate = RATES[order.zone];\n  total += order.kilos * rate;\n}}\n\
         console.log(total);\n",
        table.join(", ")
    );
    let path = format!("{}.js", dice.pick(&["freight", "ledger", "invoice"]));
    let expected = Expected {
        free_files: vec![path.clone()],
        check: Some(format!("node -e \"process.exit(+child_process.execSync('node {path}') === {total} ? 0 : 1)\"")),
        uses_debugger: true,
        ..Expected::answer(&format!("o{first_bad}"), [])
    };
    // An answer may well name the orders just before and after, and others with the same fault.
    let is_unrelated = |around: &&[u64]| around.iter().all(|state| state % 97 != remainder);
    let decoys = states.windows(5).filter(is_unrelated).map(|around| format!("o{}", around[2])).collect();
    Instance::expecting(Expected { decoys, ..expected }).file("feed.js", feed).file(&path, program).fact("path", path)
}
