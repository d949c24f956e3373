import { normalName } from "../contract/packages.ts";

/** Well-known distributions that are imported under their own name. */
const SAME_NAME = `
  aiofiles aiohttp altair anthropic anyio arrow astropy attrs babel bleach bokeh boto3 botocore cachetools cairosvg
  certifi cffi chardet charset_normalizer click colorama contourpy croniter cryptography cssselect cycler dateparser
  defusedxml docutils docx2txt docxtpl duckdb ebooklib emoji et_xmlfile faker fastapi feedparser filelock flask folium
  fontTools fsspec ftfy geopandas geopy graphviz h5py holidays html2text html5lib httpx humanize hypothesis icalendar
  idna imageio IPython isodate jieba jinja2 jmespath joblib jsonlines jsonschema kiwisolver lark lightgbm loguru lxml
  mammoth
  markdown markdownify markupsafe matplotlib mistune more_itertools mpmath msgpack msgspec mutagen nbformat networkx
  nltk numpy olefile openai openpyxl orjson packaging pandas pathspec patsy pdf2image pdfplumber phonenumbers pikepdf
  pint platformdirs plotly polars prettytable pyarrow pydantic pydantic_core pydantic_settings pydub pygments pymupdf
  pyparsing pypdf PyPDF2 pypdfium2 pyproj pytest pytz qrcode rapidfuzz rdflib regex reportlab requests rich scipy
  seaborn shapely simplejson six sortedcontainers soupsieve sqlalchemy sqlglot sqlparse statsmodels svglib svgwrite
  sympy tabulate tenacity termcolor textstat tiktoken toml tomli tomli_w tomlkit tqdm typer typing_extensions tzdata
  tzlocal ujson unidecode urllib3 validators wcwidth wordcloud xarray xgboost xlrd xlsxwriter xlwt xmltodict zstandard`;

/** Import names that differ from their distribution's. The first is the usual one, and the rest provide it too. */
const OTHER_NAME = `
  attr=attrs barcode=python-barcode Bio=biopython bs4=beautifulsoup4 Crypto=pycryptodome Cryptodome=pycryptodomex
  cv2=opencv-python,opencv-python-headless,opencv-contrib-python dateutil=python-dateutil dns=dnspython
  docx=python-docx dotenv=python-dotenv fitz=pymupdf fpdf=fpdf2 frontmatter=python-frontmatter git=gitpython
  github=pygithub googleapiclient=google-api-python-client jwt=pyjwt magic=python-magic markdown_it=markdown-it-py
  mpl_toolkits=matplotlib nacl=pynacl odf=odfpy OpenSSL=pyopenssl pdfminer=pdfminer-six PIL=pillow
  pkg_resources=setuptools pptx=python-pptx psycopg2=psycopg2-binary pylab=matplotlib pywt=pywavelets
  ruamel=ruamel-yaml serial=pyserial skimage=scikit-image sklearn=scikit-learn slugify=python-slugify yaml=pyyaml`;

const words = (text: string): string[] => text.trim().split(/\s+/);
const providers = new Map<string, string[]>([
  ...words(SAME_NAME).map((module): [string, string[]] => [module, [normalName(module)]]),
  ...words(OTHER_NAME).map((row): [string, string[]] => {
    const [module = "", ...distributions] = row.split(/[=,]/);
    return [module, distributions];
  }),
]);

/** The distribution of a top-level import name, if it is well known. Any other guess could be a squatter's package. */
export const distributionOf = (module: string): string | undefined => providers.get(module)?.[0];

/** Whether a distribution, by its normal name alone, looks like the one behind an import name. */
export function provides(distribution: string, module: string): boolean {
  const name = normalName(module);
  return [...(providers.get(module) ?? []), name, `python-${name}`, `py${name}`].includes(distribution);
}

/** The distribution that has the same modules under another name. Pyodide builds OpenCV without windows in any case. */
export const servedBy = (name: string): string | undefined =>
  name === "opencv-python-headless" ? "opencv-python" : undefined;
