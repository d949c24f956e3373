import { normalName } from "../contract/packages.ts";

/** Well-known distributions that are imported under their own name. */
const SAME_NAME = `
  aiofiles aiohttp altair anthropic anyio arrow astropy attrs babel bleach bokeh boto3 botocore cachetools
  certifi cffi chardet charset_normalizer click colorama contourpy croniter cryptography cssselect cycler dateparser
  defusedxml docutils docx2txt docxtpl duckdb ebooklib emoji et_xmlfile faker fastapi feedparser filelock flask folium
  fontTools fsspec ftfy geopy graphviz h5py holidays html2text html5lib httpx humanize hypothesis icalendar idna imageio
  IPython isodate jieba jinja2 jmespath joblib jsonlines jsonschema kiwisolver lark lightgbm loguru lxml mammoth
  markdown markdownify markupsafe matplotlib mistune more_itertools mpmath msgpack msgspec mutagen nbformat networkx
  nltk numpy olefile openai openpyxl orjson packaging pandas pathspec patsy pdf2image phonenumbers
  pint platformdirs plotly polars prettytable pyarrow pydantic pydantic_core pydantic_settings pydub pygments pymupdf
  pyparsing pypdf PyPDF2 pyproj pytest pytz qrcode rapidfuzz rdflib regex reportlab requests rich scipy
  seaborn shapely simplejson six sortedcontainers soupsieve sqlalchemy sqlglot sqlparse statsmodels svgwrite
  sympy tabulate tenacity termcolor textstat tiktoken toml tomli tomli_w tomlkit tqdm typer typing_extensions tzdata
  tzlocal ujson unidecode urllib3 validators wcwidth wordcloud xarray xgboost xlrd xlsxwriter xlwt xmltodict zstandard`;

/** Import names that differ from their distribution's. The first is the usual one, and the rest provide it too. */
const OTHER_NAME = `
  attr=attrs barcode=python-barcode Bio=biopython bs4=beautifulsoup4 Crypto=pycryptodome
  cv2=opencv-python,opencv-python-headless,opencv-contrib-python dateutil=python-dateutil dns=dnspython
  docx=python-docx dotenv=python-dotenv fitz=pymupdf fpdf=fpdf2 frontmatter=python-frontmatter git=gitpython
  github=pygithub googleapiclient=google-api-python-client jwt=pyjwt markdown_it=markdown-it-py
  mpl_toolkits=matplotlib nacl=pynacl odf=odfpy OpenSSL=pyopenssl pdfminer=pdfminer-six PIL=pillow
  pkg_resources=setuptools pptx=python-pptx pylab=matplotlib pywt=pywavelets
  ruamel=ruamel-yaml serial=pyserial skimage=scikit-image sklearn=scikit-learn slugify=python-slugify yaml=pyyaml`;

/**
 * Well-known distributions that the sandbox may be unable to have. Their remedy is `--native`, which tries the sandbox
 * first, so it stays right when one of them gains a wheel.
 */
const FOR_HOST = `
  cairosvg camelot=camelot-py Cryptodome=pycryptodomex geopandas magic=python-magic markitdown onnxruntime pdfplumber
  pikepdf playwright psutil psycopg2=psycopg2-binary pypdfium2 pytesseract svglib weasyprint`;

const NPM = `
  @mermaid-js/mermaid-cli ajv archiver axios chalk cheerio commander csv-parse d3 date-fns dayjs docx docxtemplater
  dotenv exceljs fast-xml-parser fs-extra glob gray-matter handlebars js-yaml jsdom jszip katex lodash mammoth
  markdown-it marked mermaid minimist node-fetch papaparse pdf-lib pdfjs-dist pdfkit pizzip playwright pptxgenjs prettier
  puppeteer qrcode react react-dom react-icons sharp tsx turndown typescript uuid ws xlsx xml2js yaml yargs zod`;

const words = (text: string): string[] => text.trim().split(/\s+/);
/** A word is a name, or `module=distribution,…`. */
const rowsOf = (text: string): [string, string[]][] =>
  words(text).map((row) => {
    const [module = "", ...distributions] = row.split(/[=,]/);
    return [module, distributions.length > 0 ? distributions : [normalName(module)]];
  });
const forHost = new Map(rowsOf(FOR_HOST));
const providers = new Map([...rowsOf(SAME_NAME), ...rowsOf(OTHER_NAME), ...forHost]);
const wellKnown = new Set([...[...providers.values()].flat(), ...words(NPM).map((name) => `npm:${name}`)]);

/** For a distribution's normal name, or `npm:NAME`. */
export const isWellKnown = (name: string): boolean => wellKnown.has(name);

/** Whether the package of a well-known import name may need the host's Python. */
export const mayNeedHost = (module: string): boolean => forHost.has(module);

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
