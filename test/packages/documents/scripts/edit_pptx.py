import hashlib
import zipfile

from PIL import Image
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

draft = Presentation()
draft.slides.add_slide(draft.slide_layouts[5]).shapes.title.text = "Draft"
draft.save("draft.pptx")

deck = Presentation("draft.pptx")
shapes = deck.slides[0].shapes
shapes.title.text = "Sales by quarter"
data = CategoryChartData()
data.categories = ["Q1", "Q2"]
data.add_series("Sales", (19.5, 21.25))
shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, Inches(2), Inches(5), Inches(4), data)
Image.new("RGB", (64, 32), "teal").save("logo.jpg")
shapes.add_picture("logo.jpg", Inches(8), 0)
deck.save("deck.pptx")

title, chart, picture = Presentation("deck.pptx").slides[0].shapes
print(title.text, chart.chart.series[0].values, picture.image.size)
print(hashlib.sha256(zipfile.ZipFile("deck.pptx").read("ppt/slides/slide1.xml")).hexdigest())
