import numpy as np
import openpyxl

book = openpyxl.Workbook()
for month in range(1, 13):
    book.active.append([month, 100 + 2.5 * month])
book.save("months.xlsx")

months, amounts = np.array(list(openpyxl.load_workbook("months.xlsx").active.values)).T
print(np.polyfit(months, amounts, 1).round(6).tolist())
