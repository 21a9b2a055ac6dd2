use crate::scratch::Scratch;

const MINILM: &str = "sentence-transformers/all-MiniLM-L6-v2";

#[test]
fn a_model_that_cannot_be_had_is_named() {
    let scratch = Scratch::new();
    scratch.refuses("check intents.csv --encoder nobody/nothing", &["nobody/nothing"]);
    scratch.refuses("check intents.csv --model gold", &["gold"]);
}

#[test]
fn a_slow_learner_keeps_its_finished_folds_when_killed() {
    let scratch = Scratch::new();
    let arguments = "check intents.csv --learner bilstm --set bilstm.epochs=1 --set bilstm.hidden=8 --folds 4 --scores -";
    let folds = || {
        std::fs::read_dir(scratch.path("cache/folds"))
            .into_iter()
            .flatten()
            .flatten()
            .filter(|file| file.path().extension().is_some())
            .count()
    };
    let mut child = scratch.command(arguments).stdout(std::process::Stdio::null()).spawn().unwrap();
    while folds() == 0 && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(scratch.run(arguments) == scratch.run(&format!("{arguments} --no-cache")));
    assert_eq!(folds(), 0);
}

#[test]
#[ignore = "downloads a model"]
fn a_real_encoder_fills_the_cache_and_a_command_clears_it() {
    let scratch = Scratch::new();
    let check = |arguments: &str| {
        let output = scratch.command(arguments).env_remove("HF_HUB_OFFLINE").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let cold = check("check --encoder intents.csv");
    assert!(cold.contains(MINILM), "{cold}");
    assert_eq!(check(&format!("check intents.csv --encoder {MINILM}")), cold);
    assert!(!scratch.run("cache").contains(" 0 files"));
    scratch.run("cache clear");
    assert!(scratch.run("cache").contains(" 0 files"));
}
