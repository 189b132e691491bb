//! Compares generated programs in batches that can be resumed.

use std::error::Error;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use abreast_fuzz::{Kind, Trial, Verdict};

const USAGE: &str = "usage: abreast-fuzz ispc|shader ABREAST COMMAND
  run FOLDER COUNT   compare COUNT more programs, from the seed in FOLDER/next
  shrink SEED        print a seed's program, shrunk if it fails
  show SEED          print a seed's program";

type Outcome = Result<bool, Box<dyn Error>>;

fn main() -> ExitCode {
    match execute(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(all_agree) => ExitCode::from(u8::from(!all_agree)),
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn execute(args: &[String]) -> Outcome {
    let [kind, abreast, command, rest @ ..] = args else { return Err(USAGE.into()) };
    let kind = match kind.as_str() {
        "ispc" => Kind::Ispc,
        "shader" => Kind::Shader,
        _ => return Err(USAGE.into()),
    };
    let abreast = fs::canonicalize(abreast).map_err(|error| format!("{abreast}: {error}"))?;
    match (command.as_str(), rest) {
        ("run", [folder, count]) => batch(&abreast, kind, Path::new(folder), count.parse()?),
        ("shrink", [seed]) => Ok(shrink(Trial::new(&abreast, kind, seed.parse()?))),
        ("show", [seed]) => {
            print!("{}", Trial::new(&abreast, kind, seed.parse()?).source());
            Ok(true)
        }
        _ => Err(USAGE.into()),
    }
}

/// Each seed adds a line to `FOLDER/log`, and each failure leaves its program there.
fn batch(abreast: &Path, kind: Kind, folder: &Path, count: u64) -> Outcome {
    fs::create_dir_all(folder)?;
    let first: u64 = fs::read_to_string(folder.join("next")).map_or(Ok(0), |text| text.trim().parse())?;
    let mut log = fs::File::options().create(true).append(true).open(folder.join("log"))?;
    let (mut skipped, mut failures) = (0, 0);
    for seed in first..first + count {
        let trial = Trial::new(abreast, kind, seed);
        match trial.compare() {
            Ok(Verdict::Agrees) => writeln!(log, "{seed} agrees")?,
            Ok(Verdict::AgreesWithTwin) => writeln!(log, "{seed} agrees, and so does its twin")?,
            Ok(Verdict::Skipped) => {
                skipped += 1;
                writeln!(log, "{seed} is skipped: it compiles, but this CPU cannot run it")?;
            }
            Err(failure) => {
                failures += 1;
                let line = format!("{seed} fails {}", trial.blame(failure));
                println!("{line}");
                writeln!(log, "{line}")?;
                fs::write(folder.join(format!("{seed}.{}", kind.extension())), trial.source())?;
            }
        }
        fs::write(folder.join("next"), format!("{}\n", seed + 1))?;
    }
    let agreed = count - skipped - failures;
    println!("of {count} programs from seed {first}, {agreed} agree, {failures} failed and {skipped} were skipped");
    Ok(failures == 0)
}

fn shrink(mut trial: Trial) -> bool {
    let failure = trial.compare().err().map(|failure| trial.blame(failure));
    if let Some(failure) = &failure {
        trial.shrink(failure);
        println!("// {failure}");
    }
    print!("{}", trial.source());
    failure.is_none()
}
