//! controller-runtime's fields for a controller that was built without `For`, and so has no kind.

use hotloop::engine::Engine;

use super::forms::judge;
use super::history::{History, Line, NAMESPACE};
use super::syntaxes::{Syntax, klog, zap_console, zap_json};
use crate::support::{alarms, counts};

/// Takes out the group and the kind, and puts `object` in their place if `object` is set.
fn without_kind(line: &Line, syntax: Syntax, object: bool) -> String {
    let (text, name) = (syntax(line), &line.name);
    let (start, end) = (text.find("controllerGroup").unwrap(), text.rfind("namespace").unwrap());
    let stand_in = match &text[start - 1..start] {
        _ if !object => String::new(),
        "\"" => format!(r#"object":{{"name":"{name}","namespace":"{NAMESPACE}"}},""#),
        _ => format!(r#"object="{NAMESPACE}/{name}" "#),
    };
    format!("{}{stand_in}{}\n", &text[..start], &text[end..])
}

#[test]
fn it_gives_the_same_findings_at_any_block_size() {
    for (seed, syntax) in (0..).zip([zap_json as Syntax, zap_console, klog]) {
        for (with_ids, object) in [(true, true), (true, false), (false, true), (false, false)] {
            let history = History::new(seed, 10, with_ids);
            let log: String =
                history.lines.iter().map(|line| without_kind(line, syntax, object)).collect();
            let report = judge(&Engine::default(), log.as_bytes());
            assert_eq!(alarms(&report), history.faults());
            for (name, _, passes) in &history.objects {
                assert_eq!(counts(&report, name).0, *passes, "{name}");
            }
            assert!(report == judge(&Engine::default().block_size(700), log.as_bytes()));
        }
    }
}

#[test]
fn an_authors_key_gives_every_object_its_kind() {
    let mut history = History::new(1, 10, true);
    history.lines.iter_mut().for_each(|line| line.fields.push(("kind", "Gadget".into())));
    let after: String =
        history.lines.iter().map(|line| without_kind(line, zap_json, false)).collect();
    let before = after
        .replace(r#","kind":"Gadget""#, "")
        .replace(r#""namespace""#, r#""kind":"Gadget","namespace""#);
    for log in [after, before] {
        let objects = judge(&Engine::default(), log.as_bytes()).objects;
        let kinds: Vec<_> = objects.into_iter().map(|it| it.object.unwrap().kind).collect();
        assert_eq!(kinds, vec![Some("Gadget".to_owned()); 10]);
    }
}
