//! The table of objects. Its rows are data in the page, and the script draws one screenful of them.

use std::io::{self, Write};

use foldhash::HashMap;

use crate::report::format::Out;
use crate::report::json::write_in_script;
use crate::report::{Report, printable};

const FRAME: &str = include_str!("table.html");

/// Only the first `cards` findings can be linked to.
pub(super) fn write(out: &mut Out, report: &Report, cards: usize) -> io::Result<()> {
    let mut worst = HashMap::default();
    for (place, finding) in report.findings.iter().enumerate() {
        let key = (&finding.object, &finding.controller, &finding.run, &finding.workload);
        worst.entry(key).or_insert((place, finding.kind, finding.severity, place < cards));
    }
    write!(out, r#"{FRAME}<script id="rows" type="application/json">["#)?;
    for (index, row) in report.objects.iter().enumerate() {
        let object = row.object.as_ref();
        let names = [
            row.controller.as_deref().or(row.workload.as_deref()),
            object.and_then(|object| object.kind.as_deref()),
            object.and_then(|object| object.namespace.as_deref()),
            object.map(|object| object.name.as_str()),
            row.run.as_deref(),
        ];
        let [controller, kind, namespace, name, run] =
            names.map(|name| printable(name.unwrap_or_default()));
        let finding = worst.get(&(&row.object, &row.controller, &row.run, &row.workload));
        let (passes, noop, errors, period) = (row.reconciles, row.noop, row.errors, row.period_s);
        out.write_all(if index == 0 { b"" } else { b"," })?;
        let cells = (finding, controller, kind, namespace, name, run, passes, noop, errors, period);
        write_in_script(out, &cells)?;
    }
    writeln!(out, "]</script>")
}
