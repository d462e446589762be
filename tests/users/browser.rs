//! The pages in headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::pages::{hostile_cafes, own_gain, own_name, own_scores};
use crate::{Folder, HOSTILE, assert_has};

struct Browser {
    driver: Child,
    session: String,
    agent: ureq::Agent,
}

impl Browser {
    fn start() -> Browser {
        let mut command = Command::new("chromedriver");
        let mut driver = command.arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines();
        let port = lines.map(Result::unwrap).find_map(|line| {
            Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned())
        });
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build();
        let session = format!("http://127.0.0.1:{}/session", port.unwrap());
        let mut browser = Browser { driver, session, agent: agent.into() };

        let mut flags = Vec::from_iter(
            "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
             --disable-background-networking --disable-component-update --window-size=1280,1000"
                .split(' '),
        );
        // Chromium's sandbox refuses to start as root.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        flags.extend(is_root.then_some("--no-sandbox"));
        let wanted = json!({
            "goog:chromeOptions": { "args": flags },
            "goog:loggingPrefs": { "browser": "ALL", "performance": "ALL" },
        });
        let started = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let mut answer =
            self.agent.post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let text = answer.body_mut().read_to_string().unwrap();
        assert!(answer.status().is_success(), "{path}: {text}");
        serde_json::from_str::<Value>(&text).unwrap()["value"].take()
    }

    fn log(&self, kind: &str) -> Vec<Value> {
        serde_json::from_value(self.post("/se/log", json!({ "type": kind }))).unwrap()
    }

    fn eval(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": [] }))
    }

    /// What a reader sees of an element.
    fn text(&self, selector: &str) -> String {
        let text = self.eval(&format!("return document.querySelector('{selector}').innerText"));
        text.as_str().unwrap().to_owned()
    }

    /// Opens the page, and checks that it asks for nothing else and runs nothing of the user's.
    fn open(&self, folder: &Folder, name: &str) {
        let url = format!("file://{}", folder.path(name).display());
        self.log("performance");
        self.post("/url", json!({ "url": url }));
        let requested = |entry: &Value| {
            let event: Value = serde_json::from_str(entry["message"].as_str()?).ok()?;
            let url = event["message"]["params"]["request"]["url"].as_str()?;
            (!url.starts_with("data:") && !url.starts_with("chrome")).then(|| url.to_owned())
        };
        assert_eq!(Vec::from_iter(self.log("performance").iter().filter_map(requested)), [url]);
        self.assert_unharmed();
    }

    fn assert_unharmed(&self) {
        assert_eq!(self.log("browser"), [Value::Null; 0]);
        let harm = "const page = document.documentElement; \
                    return [window.hacked, document.images.length, page.scrollWidth > page.clientWidth]";
        assert_eq!(self.eval(harm), json!([null, 0, false]));
    }

    /// Clicks with the mouse on the square of a pair.
    fn click_pair(&self, source: &str, target: &str) {
        let script = format!(
            "const cells = document.getElementById('cells');
             cells.scrollIntoView({{ block: 'center' }});
             const box = cells.getBoundingClientRect();
             const names = [...document.getElementById('source').options].map(o => o.textContent);
             const share = name => (names.indexOf(name) + 0.5) / names.length;
             return [box.left + box.width * share({}), box.top + box.height * share({})].map(Math.round)",
            json!(target),
            json!(source),
        );
        let point = self.eval(&script);
        let actions = json!([
            { "type": "pointerMove", "x": point[0], "y": point[1] },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }),
        );
        self.assert_unharmed();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_click_shows_the_pair_and_nothing_is_loaded_or_run() {
    let (folder, browser) = (hostile_cafes(), Browser::start());
    own_scores(&folder, 92);
    folder.run("explain transfer --entailments e.tsv --scores s.csv --html own.html").success();
    browser.open(&folder, "own.html");
    for (source, target, evidence) in [
        (4, 90, "For itBoth have even"),
        (90, 33, "Against itOnly the source has even"),
        (91, 0, "Only the source has odd"),
    ] {
        browser.click_pair(&own_name(source), &own_name(target));
        let gain = format!("{:+.4}", own_gain(source, target)).replace('-', "−");
        let outcome = if gain.starts_with('+') { "helped" } else { "did not help" };
        let outcome = format!("It {outcome}: the gain is {gain}.");
        assert_has(&browser.text("#answer"), &[&outcome, &format!("{evidence} {HOSTILE}")]);
    }
    browser.click_pair("d1", "d2");
    assert_has(&browser.text("#answer"), &["It was not tried."]);

    folder.run("explain transfer cafes/transfer.toml --html transfer.html").success();
    browser.open(&folder, "transfer.html");
    browser.click_pair("Acorn", "Clover");
    assert_has(&browser.text("#answer"), &["For itBoth have", &format!("seaside café {HOSTILE}")]);

    let query = "--query 'WarmDay(x), at(x, y), TerraceCafe(y)'";
    folder
        .run(&format!("explain classifier cafes/classifier.toml {query} --html c.html"))
        .success();
    browser.open(&folder, "c.html");
    assert_has(&browser.text("#findings"), &[&format!("with a terrace {HOSTILE}")]);
}
