//! The HTML page, in a real browser.

use super::stage::{HEALTHY, HOSTILE, LOOP, Outcome, Passes, Stage, repository, service};

#[test]
#[ignore = "needs scripts/services"]
fn the_page_works_offline_with_ten_thousand_objects() {
    let names: Vec<_> = (0..9998).map(|number| format!("cart-{number}")).collect();
    let mut objects: Vec<_> = names.iter().map(|name| Passes { name, ..HEALTHY }).collect();
    objects.push(Passes { count: 13, ..LOOP });
    objects.push(Passes { name: HOSTILE, error: Some(HOSTILE), ..LOOP });
    let stage = Stage::with(&objects);
    stage.run("op.log --output html=report.html").exits(1);

    let mut check = stage.command(service("HOTLOOP_TEST_PYTHON"));
    check.arg(repository().join("tests/cli/gate/page.py"));
    Outcome::of(check.arg(service("HOTLOOP_TEST_CHROMIUM")).arg("report.html")).exits(0);
}
