"""A black box for scale.py: a random forest that flags the loans of the PKDD'99 bank as risky.

    pip install pandas scikit-learn
    python3 benches/learners/loan_predictions.py TABLES > predictions.csv

TABLES holds loan.csv, account.csv, disp.csv, order.csv and district.csv.
"""

import sys
from pathlib import Path

import pandas
from sklearn.ensemble import RandomForestClassifier


def main() -> None:
    loans, accounts, users, orders, districts = (
        pandas.read_csv(Path(sys.argv[1], f"{name}.csv"))
        for name in ("loan", "account", "disp", "order", "district")
    )
    loans = loans.merge(accounts[["account_id", "district_id", "frequency"]])
    loans = loans.merge(districts[["A1", "A11", "A13"]], left_on="district_id", right_on="A1")
    loans["users"] = loans["account_id"].map(users["account_id"].value_counts())
    loans = loans.join(pandas.crosstab(orders["account_id"], orders["k_symbol"]), on="account_id")
    unused = ["loan_id", "account_id", "district_id", "A1", "status"]
    features = pandas.get_dummies(loans.drop(columns=unused))
    model = RandomForestClassifier(max_depth=4, class_weight="balanced", random_state=0)
    model.fit(features, loans["status"].isin(["B", "D"]))
    loans["risky"] = model.predict(features).astype(int)
    loans[["loan_id", "risky"]].to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main()
