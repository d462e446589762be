//! A second transfer study, which needs only project files.

#[test]
#[ignore = "needs the corpus"]
fn the_bank_study_finds_every_account_and_loan() {
    let project = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/financial/transfer.toml");
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_surnia"));
    let run = command.args(["explain", "transfer", project]).assert().success();
    let report = String::from_utf8_lossy(&run.get_output().stdout);
    let report = report.split_whitespace().collect::<Vec<_>>().join(" ");
    // The rows of loan.csv and of account.csv, and the regions.
    crate::support::assert_says(&report, &["682 of 4500", "8 domains"]);
}
