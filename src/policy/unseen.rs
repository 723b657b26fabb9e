//! A gate never passes on what it could not see.

use crate::report::{Report, Source, Terms};

/// Why the report cannot pass, whatever its findings: each with its cause and the way out.
pub(super) fn reasons(report: &Report, terms: &Terms) -> Vec<String> {
    let mut reasons: Vec<_> = report.sources.iter().filter_map(unread).collect();
    // A shard may rightly get nothing; the merged report is held to these rules.
    if reasons.is_empty() && report.gate.errors.is_empty() && report.shard.is_none() {
        reasons.extend(nothing_to_judge(report, terms));
    }
    reasons
}

fn unread(source: &Source) -> Option<String> {
    let error = source.error.as_ref()?;
    let is_named =
        error.strip_prefix(&source.path).is_some_and(|rest| rest.starts_with([':', ' ']));
    Some(if is_named { error.clone() } else { format!("{}: {error}", source.path) })
}

fn nothing_to_judge(report: &Report, terms: &Terms) -> Option<String> {
    let given = |names: &[&str]| {
        let is_named = |flag: &&str| flag.split(' ').next().is_some_and(|f| names.contains(&f));
        let flags: Vec<_> = terms.flags.iter().map(String::as_str).filter(is_named).collect();
        (!flags.is_empty()).then(|| flags.join(" "))
    };
    let (summary, has_findings) = (&report.summary, !report.findings.is_empty());
    if !has_findings && report.sources.iter().all(|source| source.records == 0) {
        return (!terms.allow_empty).then(|| no_records(report));
    }
    if let Some(bounds) = given(&["--since", "--until"])
        && summary.start.is_none()
        && !has_findings
        && !terms.allow_empty
    {
        return Some(format!(
            "no record falls within {bounds}; widen the bounds (a time without a zone is UTC), \
             or accept that with --allow-empty"
        ));
    }
    if let Some(filters) = given(&["--namespace", "--controller", "--name"])
        && report.objects.is_empty()
        && !has_findings
    {
        return Some(format!(
            "the filter {filters} matches nothing; scan without it to see the controllers and \
             objects in the log"
        ));
    }
    (terms.budget && summary.reconciles == 0 && !terms.allow_empty).then(|| {
        let way_out = match given(&["--settle"]) {
            Some(settle) => format!("give a log that outlasts {settle}, "),
            None => String::new(),
        };
        format!(
            "a no-op budget is set, but no reconcile was found to hold to it; {way_out}raise the \
             controller's log level (controller-runtime: --zap-log-level=5), describe its log with \
             --profile, or accept that with --allow-empty"
        )
    })
}

fn no_records(report: &Report) -> String {
    let skipped = match report.skipped.len() {
        0 => String::new(),
        count => format!(" (files skipped as not logs: {count})"),
    };
    format!(
        "no log records in the input{skipped}; check the path or the command that collects the \
         logs, or accept that with --allow-empty"
    )
}
