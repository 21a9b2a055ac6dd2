//! A detector that can be linked into a program, or loaded by aed at run time:
//!
//! ```sh
//! cargo build --release -p aed-example-plugin
//! aed check examples/intents.csv --plugin target/release/libaed_example_plugin.so --detector outvoted
//! ```

use aed_core::{
    Context, Detector, DetectorSpec, Flagger, Flags, NO_LABEL, Need, Prediction, Result, Setting,
    Task,
};

/// Flags a label that another one beats by some factor.
struct Outvoted {
    factor: f32,
}

impl Flagger for Outvoted {
    fn needs(&self) -> Vec<Need> {
        vec![Need::Probabilities]
    }

    fn flag(&self, context: &Context) -> Result<Flags> {
        let (table, given) = (context.evidence.probabilities()?.view(), context.view.labels());
        let best = Prediction::most_probable(table.to_owned()).labels;
        let proposed =
            table.rows().into_iter().zip(given).zip(best).map(|((row, &given), best)| {
                if row[best as usize] > self.factor * row[given as usize] { best } else { NO_LABEL }
            });
        Flags::disagreeing(given, proposed.collect())
    }
}

aed_core::register!(DetectorSpec {
    name: "outvoted",
    summary: "Another label is many times as probable as the given one",
    reference: "",
    tasks: Task::ALL,
    settings: &[Setting { name: "factor", default: "5", help: "How many times" }],
    build: |settings| Ok(Detector::flagger(Outvoted {
        factor: settings.number("factor", 1.0..=1e9)?
    })),
});

aed_plugin::export!();

#[test]
fn it_keeps_the_contract_of_every_detector() {
    aed_core::conformance::check_all(&aed_core::Registry::linked().unwrap()).unwrap();
}
