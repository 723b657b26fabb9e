//! Writes a history's lines as each logger would.

use serde_json::{Map, Value, json};

use super::history::{Line, NAMESPACE};

pub type Syntax = fn(&Line) -> String;

const GO_TRACE: &str = "main.(*Reconciler).Reconcile\n\texample.com/operator/gadget.go:91\nruntime.goexit\n\truntime/asm_amd64.s:1700";
const JAVA_TRACE: &str = "java.io.IOException: closed\n\tat com.example.Gadgets.reconcile(Gadgets.java:91)\n\t... 12 more";
const PYTHON_TRACE: &str = "Traceback (most recent call last):\n  File \"gadget.py\", line 91, in reconcile\n    apply()\nOSError: closed";

pub const ALL: [(&str, Syntax); 19] = [
    ("zap-json", zap_json),
    ("zap-json-epoch", |line| {
        object(
            [
                ("level", level(line)),
                ("ts", json!(line.millis as f64 / 1e3)),
                ("msg", json!(line.message)),
            ],
            line,
        )
        .to_string()
    }),
    ("zap-console", zap_console),
    ("klog", klog),
    ("klog-json", |line| {
        let mut record = object(
            [
                ("ts", json!(line.millis as f64)),
                ("caller", json!("gadget.go:91")),
                ("msg", json!(line.message)),
            ],
            line,
        );
        if line.error.is_none() {
            record["v"] = json!(0);
        }
        record.to_string()
    }),
    ("logrus", |line| {
        format!(
            "time=\"{}\" level={} msg={:?}{}",
            rfc3339(line),
            level(line).as_str().unwrap(),
            line.message,
            pairs(line)
        )
    }),
    ("slog", |line| {
        format!(
            "time={} level={} msg={:?}{}",
            rfc3339(line),
            capitals(line),
            line.message,
            pairs(line)
        )
    }),
    ("go-kit", |line| {
        format!(
            "level={} ts={} caller=gadget.go:91 msg={:?}{}",
            level(line).as_str().unwrap(),
            rfc3339(line),
            line.message,
            pairs(line)
        )
    }),
    ("zerolog", |line| {
        object(
            [
                ("level", level(line)),
                ("time", json!(rfc3339(line))),
                ("message", json!(line.message)),
            ],
            line,
        )
        .to_string()
    }),
    ("ecs", |line| {
        object(
            [
                ("log.level", level(line)),
                ("@timestamp", json!(rfc3339(line))),
                ("message", json!(line.message)),
            ],
            line,
        )
        .to_string()
    }),
    ("tracing", |line| {
        let span = format!(
            "reconciling object{{object.ref={} object.reason=object updated}}",
            kube_ref(line)
        );
        format!(
            "{} {:>5} {span}: gadgets::control: {}{}",
            rfc3339(line),
            capitals(line),
            line.message,
            own_pairs(line)
        )
    }),
    ("tracing-json", |line| {
        let span = json!({"object.ref": kube_ref(line), "object.reason": "object updated", "name": "reconciling object"});
        let fields: Map<_, _> = [("message", line.message.clone())]
            .into_iter()
            .chain(own_fields(line))
            .map(|(key, value)| (key.into(), json!(value)))
            .collect();
        json!({"timestamp": rfc3339(line), "level": capitals(line), "fields": fields, "target": "gadgets", "span": span, "spans": [span]}).to_string()
    }),
    ("python", |line| {
        let time = line.time().format("%Y-%m-%d %H:%M:%S,%3f");
        format!(
            "[{time}] kopf.objects         [{:<8}] [{NAMESPACE}/{}] {}{}",
            capitals(line),
            line.name,
            prose(line),
            trace(line, PYTHON_TRACE)
        )
    }),
    ("capnslog", |line| {
        format!(
            "{} {} | op-gadget: [{NAMESPACE}/{}] {}",
            line.time().format("%Y-%m-%d %H:%M:%S%.6f"),
            &capitals(line)[..1],
            line.name,
            prose(line)
        )
    }),
    ("quarkus", |line| {
        format!(
            "{} {:<5} [com.exa.Gadgets] (pool-3) {}{}",
            line.time().format("%Y-%m-%d %H:%M:%S,%3f"),
            capitals(line),
            java(line),
            trace(line, JAVA_TRACE)
        )
    }),
    ("quarkus-file", |line| {
        format!(
            "{} gadgets-0 quarkus-run.jar[1] {:<5} [com.exa.Gadgets] (pool-3) {}{}",
            line.time().format("%Y-%m-%d %H:%M:%S,%3f"),
            capitals(line),
            java(line),
            trace(line, JAVA_TRACE)
        )
    }),
    ("logback-pairs", |line| {
        format!(
            "{} [pool-3] {:<5} com.example.Gadgets -namespace=\"{NAMESPACE}\" name={:?}- {}{}",
            line.time().format("%H:%M:%S%.3f"),
            capitals(line),
            line.name,
            prose(line),
            trace(line, JAVA_TRACE)
        )
    }),
    ("logback", |line| {
        format!(
            "{} [pool-3] {:<5} com.example.Gadgets - {}{}",
            line.time().format("%H:%M:%S%.3f"),
            capitals(line),
            java(line),
            trace(line, JAVA_TRACE)
        )
    }),
    ("spring", |line| {
        format!(
            "{} {:>5} 1 --- [ pool-3] c.e.Gadgets   : {}{}",
            rfc3339(line),
            capitals(line),
            java(line),
            trace(line, JAVA_TRACE)
        )
    }),
];

pub fn rfc3339(line: &Line) -> String {
    line.time().to_rfc3339_opts(chrono::SecondsFormat::Millis, true)
}

pub fn zap_json(line: &Line) -> String {
    let mut record = object(
        [("level", level(line)), ("ts", json!(rfc3339(line))), ("msg", json!(line.message))],
        line,
    );
    if line.error.is_some() {
        record["stacktrace"] = json!(GO_TRACE);
    }
    record.to_string()
}

pub fn zap_console(line: &Line) -> String {
    let fields: Vec<_> = fields(line).map(|(key, value)| format!("{key:?}: {value:?}")).collect();
    format!(
        "{}\t{}\t{}\t{{{}}}{}",
        rfc3339(line),
        capitals(line),
        line.message,
        fields.join(", "),
        trace(line, GO_TRACE)
    )
}

pub fn klog(line: &Line) -> String {
    // The value that spans lines comes first, so that the object is named only after it.
    let trace = line.error.as_ref().map_or_else(String::new, |_| {
        format!(" stack=<\n\t{}\n >", GO_TRACE.replace('\n', "\n\t"))
    });
    format!(
        "{}{}       1 gadget.go:91] {:?}{trace}{}",
        &capitals(line)[..1],
        line.time().format("%m%d %H:%M:%S%.6f"),
        line.message,
        pairs(line)
    )
}

fn level(line: &Line) -> Value {
    json!(capitals(line).to_lowercase())
}

fn capitals(line: &Line) -> &'static str {
    if line.error.is_some() { "ERROR" } else { "INFO" }
}

fn trace(line: &Line, trace: &str) -> String {
    line.error.as_ref().map_or_else(String::new, |_| format!("\n{trace}"))
}

fn own_fields(line: &Line) -> impl Iterator<Item = (&'static str, String)> {
    line.fields.iter().cloned().chain(line.error.clone().map(|error| ("error", error)))
}

fn fields(line: &Line) -> impl Iterator<Item = (&'static str, String)> {
    let context = [
        ("controller", "gadget"),
        ("controllerGroup", "example.com"),
        ("controllerKind", "Gadget"),
        ("namespace", NAMESPACE),
        ("name", &line.name),
        ("reconcileID", &line.id),
    ];
    context
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| (key, value.to_owned()))
        .chain(own_fields(line))
}

fn object(head: [(&'static str, Value); 3], line: &Line) -> Value {
    head.into_iter().chain(fields(line).map(|(key, value)| (key, json!(value)))).collect()
}

fn pairs(line: &Line) -> String {
    fields(line).map(|(key, value)| format!(" {key}={value:?}")).collect()
}

fn own_pairs(line: &Line) -> String {
    own_fields(line).map(|(key, value)| format!(" {key}={value}")).collect()
}

fn kube_ref(line: &Line) -> String {
    format!("Gadget.v1.example.com/{}.{NAMESPACE}", line.name)
}

/// For loggers that have no fields.
fn prose(line: &Line) -> String {
    match (&line.error, &line.fields[..]) {
        (Some(error), _) => format!("{}: {error}", line.message),
        (_, [(_, condition), (_, status), _]) => format!("{condition} condition set to {status}"),
        (_, [("ready", ready)]) => format!("{}: {ready}/12 ready", line.message),
        (_, [(_, took)]) => format!("{} in {took}", line.message),
        _ => line.message.clone(),
    }
}

fn java(line: &Line) -> String {
    format!("{} for ResourceID{{name='{}', namespace='{NAMESPACE}'}}", prose(line), line.name)
}
