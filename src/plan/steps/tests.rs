use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

/// `1 Title <2,3 @role`, for each step. A worker's role is left out.
fn outline(plan: &str) -> Vec<String> {
    let describe = |step: Step| {
        let after: Vec<String> = step.depends_on.iter().map(u32::to_string).collect();
        let line = format!(
            "{} {} <{} @{}",
            step.number,
            step.title,
            after.join(","),
            step.role
        );
        line.replace(" @worker", "")
            .replace(" < ", " ")
            .trim_end_matches(" <")
            .to_owned()
    };
    parse(plan).unwrap().into_iter().map(describe).collect()
}

fn refusal(plan: &str) -> String {
    parse(plan).unwrap_err().message
}

#[test]
fn each_way_to_write_steps_gives_the_same() {
    let plans = [
        "1. Read\n2. Write",
        "1) Read\n\n2) Write\n",
        "1. Read\n1. Write",
        "\u{feff}# Plan\r\n\r\n1. **Read**\r\n2. **Write**:\r\n",
        "**Step 1:** Read\n**Step 2:** Write",
        "**Step 1: Read**\nSoon.\n\n**Step 2 — Write**",
        "**Step 1**\nRead\n\n**Step 2**\nWrite",
        "STEP 1 - Read\nstep 2. Write\nStep 2 needs care.",
        "- **Step 1**: Read\n- **Step 2**: Write",
        "1. **Step 1: Read**\n2. **Step 2: Write**",
        "# Plan\n## Step 1: Read\n1. Open\n2. Look\n3. Close\n## Step 2: Write",
        "# Plan\n### 1. Read\n### 2. Write\n## Risks\n1. None",
        "## Summary\n1. A\n2. B\n3. C\n## Details\n### ✅ Task 1 Read\n### Task 2: Write",
        "- [ ] Read\n  - [ ] closely\n- [ ] Write",
        "- [ ] 1. Read\n- [ ] 2. Write",
        "1. [ ] Read\n   1. closely\n2. [ ] Write",
        "## Goals\n1. Speed\n## Steps\n1. Read\n2. Write\n## Verification steps\n1. Test\n## What could go wrong\n1. All",
        "## 1. Overview\n## 2. Implementation steps\n1. Read\n2. Write\n## 3. Risks",
        "## 1. Context\n## 2. Approach\n1. Read\n2. Write\n## 3. Open questions\n1. Why?",
        "## Phase 1: Look\n1. Read\n## Phase 2: Act\n1. Write",
        "## Steps\n1. Read\n2. Write\n## Order\n- Step 2: is last",
        "2026-07-10 release\n10:30 call\n1.5 GB\n\n1. Read\n```\n7. no\nStep 8: no\n```\n2. Write\n\n<!--\n9. no\n-->",
        "## Steps\n1. Read\n2. Write\n## Rollback steps\n1. Drop\n2. Restore",
        "## Proposed solution\n1. Read\n2. Write\n## Rollback Plan\n1. Drop\n## Next steps\n1. Deploy",
        "## Reproduction steps\n1. Run\n## Fix\n1. Read\n2. Write\n## Review checklist\n- [ ] Tests",
        "## Checklist\n- [x] Looked\n## Implementation\n1. Read\n2. Write",
        "**Goals**\n1. Speed\n\nSteps:\n1. Read\n2. Write",
        "## Steps\n1. Read\n   - Step 1: open it\n2. Write\n\n**Step 2** is the risky one.",
        "## Steps\n1. Read\n2. Write\n### Step 2 needs downtime",
        "## Backend\n1. Read\n## Testing\n2. Write",
        "## Backend\n1. Read\n## Notes\n1. Mind\n## Frontend changes\n2. Write",
        "**Step 1: Read**\n1. Open\n2. Close\n\nFiles:\n- a\n\n**Step 2: Write**",
        "### Step 1: Read\n#### Step 1.1: Open\n#### Notes\n### Step 2: Write",
        "1.\u{a0}Read\n2. Write",
        "1. Read\n2. Write\n   - Dependencies: none",
        "1. Read\n   - depends on 2 libraries\n   - Role: admin\n2. Write",
    ];
    for plan in plans {
        assert_eq!(outline(plan), ["1 Read", "2 Write <1"], "{plan}");
    }
}

#[test]
fn prose_has_no_steps() {
    let plan = "# Fix\n\n2026-07-10 release\n\n2026. A year.\n\n    1. code\n\n## Risks\n1. Few";
    assert_eq!(outline(plan), [""; 0]);
    for heading in [
        "## Questions for you",
        "## Edge cases",
        "## Options",
        "**Goals**",
    ] {
        assert_eq!(
            outline(&format!("- Read\n- Write\n\n{heading}\n1. One\n2. Two")),
            [""; 0]
        );
    }
}

#[test]
fn a_mention_of_order_does_not_unchain_the_steps() {
    let steps = parse("1. A\n2. B\n3. C\n4. Clean up, after step 1.").unwrap();
    assert!(
        steps[1..]
            .iter()
            .all(|step| step.depends_on == [step.number - 1])
    );
}

#[test]
fn a_dependency_is_read_in_full_or_refused() {
    let cases: [(&str, &[u32]); 7] = [
        ("(depends: all)", &[1, 2]),
        ("(depends: previous)", &[2]),
        ("(depends: 1, 2 — needs both)", &[1, 2]),
        ("(depends on step 1 being done)", &[1]),
        ("(requires 1, 2)", &[1, 2]),
        (
            "\n   **Depends on:** Step 1 (schema v2), Step 2 (API)",
            &[1, 2],
        ),
        ("\n   - Dependencies: 2", &[2]),
    ];
    let plan = |clause| format!("1. A (depends: none)\n2. B\n3. C {clause}");
    for (clause, expected) in cases {
        assert_eq!(
            parse(&plan(clause)).unwrap()[2].depends_on,
            expected,
            "{clause}"
        );
    }
    for clause in ["(depends: 1, parallel with 2)", "(depends: the schema)"] {
        assert!(
            refusal(&plan(clause)).contains("cannot be read"),
            "{clause}"
        );
    }
}

#[test]
fn dependencies_and_roles_are_read_wherever_they_stand() {
    let plan = "\
1. Look (agent: Scout)
2. Model (the `User` type)
3. API (depends: 1, 2; agent: reviewer)
4. UI [depends on steps 1 and 2]
5. Docs
   - **Depends on:** 1-3
   - Agent: `scout`
6. Ship (after step 5, role: tech-lead)
7. Rest
   *Dependencies: none*";
    let expected = [
        "1 Look @scout",
        "2 Model (the `User` type)",
        "3 API <1,2 @reviewer",
        "4 UI <1,2",
        "5 Docs <1,2,3 @scout",
        "6 Ship <5 @tech-lead",
        "7 Rest",
    ];
    assert_eq!(outline(plan), expected);
}

#[test]
fn a_step_keeps_its_sub_bullets_and_code() {
    let first = "### Step 1: Read\n- closely\n#### How\n```\n# not a heading\n```";
    let steps = parse(&format!("{first}\n\n### Step 2: Write\n\n## Risks\nFew")).unwrap();
    assert_eq!(
        [&steps[0].text, &steps[1].text],
        [first, "### Step 2: Write"]
    );
}

#[test]
fn a_ticked_step_is_done() {
    let steps = parse("- [x] Read\n- [ ] Write").unwrap();
    assert_eq!([steps[0].is_done, steps[1].is_done], [true, false]);
}

#[test]
fn what_could_not_run_is_refused() {
    assert!(refusal("1. A (depends: 3)\n2. B (depends: 1)\n3. C (depends: 2)").contains("1, 2, 3"));
    assert!(refusal("1. A (depends: 1)").contains("itself"));
    assert!(refusal("1. A\n2. B (depends: 7)").contains("step 7"));
    assert!(refusal("## Back\n1. A\n2. B\n## Front\n1. C").contains("Two lists"));
    assert!(refusal("Step 1: A\nStep 2a: B\nStep 2b: C\nStep 3: D").contains("Step 2a"));
    assert!(refusal("1. A\n```\ncode\n2. B").contains("never closed"));
    assert!(refusal("## Steps\n1. A\n2. B (depends: 1)\n2. C").contains("same number"));
    assert!(refusal(" \n").contains("empty"));
    assert!(refusal(&"- [ ] A\n".repeat(MAX_STEPS + 1)).contains("500 steps"));
    assert!(refusal(&"a".repeat(MAX_PLAN_BYTES + 1)).contains("256 KB"));
}

#[test]
fn the_longest_chain_starts_first() {
    let mut steps = parse("1. A\n2. B\n3. C (depends: 2)\n4. D (depends: 3)").unwrap();
    sort_by_urgency(&mut steps);
    let order: Vec<u32> = steps.iter().map(|step| step.number).collect();
    assert_eq!(order, [2, 3, 1, 4]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_graph_is_read_back_as_it_was_written(
        masks in prop::collection::vec(any::<u16>(), 1..12),
        opening in prop::sample::select(vec!["N. ", "**Step N:** ", "### Step N: ", "- [ ] N) "]),
    ) {
        let graph: Vec<Vec<u32>> = (1..).zip(masks)
            .map(|(number, mask)| (1..number).filter(|other| mask >> other & 1 == 1).collect())
            .collect();
        let line = |(number, after): (u32, &Vec<u32>)| {
            let list = if after.is_empty() { "none".to_owned() } else { format!("{after:?}") };
            format!("{}Do it (depends: {list})\n", opening.replace('N', &number.to_string()))
        };
        let plan: String = (1..).zip(&graph).map(line).collect();
        let read: Vec<_> = parse(&plan).unwrap().into_iter().map(|step| step.depends_on).collect();
        prop_assert_eq!(read, graph);
    }

    #[test]
    fn any_text_gives_runnable_steps_or_a_refusal(
        plan in r"((#{1,3} |- |\[x\] |\*\*|Step |[0-3][.:]? |\(depends: |\)|```|Steps|é|\t|\r|\n)){0,40}",
    ) {
        let steps = parse(&plan).unwrap_or_default();
        prop_assert!(check_dependencies(&steps).is_ok());
        prop_assert!(steps.windows(2).all(|pair| pair[0].number < pair[1].number));
    }
}
