from datetime import date, timedelta

import openpyxl
import pandas as pd

book = openpyxl.Workbook()
book.active.append(["day", "region", "amount"])
for row in range(120):
    book.active.append([date(2026, 1, 1) + timedelta(row), ("north", "south", "west")[row % 3], row * 1.25])
book.save("sales.xlsx")

sales = pd.read_excel("sales.xlsx")
print("total", sales.amount.sum())
summary = sales.pivot_table("amount", sales.day.dt.month, "region", "sum")
summary.to_excel("summary.xlsx")
print(pd.read_excel("summary.xlsx").to_csv(), sales.groupby("region").amount.describe().round(6).to_csv())
print(sales.day.dt.tz_localize("Europe/Berlin").dt.tz_convert("UTC").iloc[-1])
