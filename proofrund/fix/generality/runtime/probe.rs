// Reports what a test's assertions saw in each trial. `probes/rust.py` puts this at the start of the test.
mod proofrun_probe {
    extern crate std;
    use self::std::io::Write;
    use self::std::panic::{catch_unwind, AssertUnwindSafe};
    use self::std::prelude::v1::*;
    use self::std::{cell::RefCell, fmt::Debug, format, fs, thread_local, time::Instant};

    thread_local!(static TRIAL: RefCell<(String, String, usize)> = RefCell::default());

    pub fn trial<T>(test: &str, number: usize, given: &str, body: impl FnOnce() -> T) {
        let name = format!("\"test\":\"{}\",\"trial\":{}", test, number);
        TRIAL.with(|trial| trial.replace((name, given.to_string(), 0)));
        let started = Instant::now();
        let outcome = if catch_unwind(AssertUnwindSafe(body)).is_ok() { "held" } else { "raised panic" };
        report(-1, outcome, &format!("\"seconds\":{:.6}", started.elapsed().as_secs_f64()));
    }

    pub fn check(site: i64, is_wronged: bool, expected: &str, holds: impl FnOnce(&mut Vec<String>) -> bool) {
        let mut operands = Vec::new();
        let outcome = match catch_unwind(AssertUnwindSafe(|| holds(&mut operands))) {
            Ok(true) => "held",
            Ok(false) => "failed",
            Err(_) => "raised panic",
        };
        let fields = format!("\"operands\":[{}],\"is_wronged\":{}", operands.join(","), is_wronged);
        report(site, outcome, &format!("{},\"expected\":{}", fields, expected));
    }

    pub fn described(value: &dyn Debug) -> String {
        let text = format!("{:?}", value);
        if text == "true" || text == "false" || text.parse::<f64>().map_or(false, f64::is_finite) {
            return text;
        }
        let letters = text.trim_matches('"').encode_utf16().take(2000).map(|unit| format!("\\u{:04x}", unit));
        let quoted = format!("\"{}\"", letters.collect::<String>());
        if text.starts_with('"') { quoted } else { format!("{{\"\":{}}}", quoted) }
    }

    fn report(site: i64, outcome: &str, fields: &str) {
        TRIAL.with(|trial| {
            let (name, given, reports) = &mut *trial.borrow_mut();
            let line = format!("{{{},\"site\":{},\"outcome\":\"{}\",\"given\":{},{}}}\n", name, site, outcome, given, fields);
            *given = "[]".to_string();
            *reports += 1;
            if *reports <= 300 || site == -1 {
                let out = fs::OpenOptions::new().create(true).append(true).open(OBSERVATIONS);
                let _ = out.and_then(|mut out| out.write_all(line.as_bytes()));
            }
        })
    }
}
macro_rules! proofrun_assert {
    ($site:expr, $wronged:expr, $holds:expr) => {
        proofrun_probe::check($site, $wronged, "null", |seen| {
            let holds: bool = $holds;
            seen.push(proofrun_probe::described(&holds));
            holds
        })
    };
}
macro_rules! proofrun_compare {
    ($site:expr, $wronged:expr, $left:expr, $right:expr, $equal:expr) => {
        proofrun_probe::check($site, $wronged, if $equal { "1" } else { "null" }, |seen| match (&$left, &$right) {
            (left, right) => {
                seen.push(proofrun_probe::described(&left));
                seen.push(proofrun_probe::described(&right));
                (*left == *right) == $equal
            }
        })
    };
}
macro_rules! proofrun_assert_eq {
    ($($each:expr),*) => { proofrun_compare!($($each),*, true) };
}
macro_rules! proofrun_assert_ne {
    ($($each:expr),*) => { proofrun_compare!($($each),*, false) };
}
