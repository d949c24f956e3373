"""What modules and functions need. A name also stands for everything below it."""


def _table(**kinds: str) -> dict[str, str]:
    return {name: kind for kind, names in kinds.items() for name in names.split()}


# These import in the sandbox, and fail when they are used.
USES = _table(
    network="""
        socket.socket socket.create_connection socket.create_server socket.getaddrinfo socket.gethostbyname
        urllib.request.urlopen urllib.request.urlretrieve urllib.request.build_opener
        http.client.HTTPConnection http.client.HTTPSConnection http.server.HTTPServer http.server.ThreadingHTTPServer
        socketserver ftplib imaplib poplib smtplib xmlrpc.client.ServerProxy ssl.create_default_context ssl.SSLContext
        asyncio.open_connection asyncio.start_server
    """,
    subprocess="""
        subprocess.run subprocess.Popen subprocess.call subprocess.check_call subprocess.check_output
        subprocess.getoutput subprocess.getstatusoutput os.system os.popen os.fork os.forkpty os.startfile
        os.execl os.execle os.execlp os.execlpe os.execv os.execve os.execvp os.execvpe os.posix_spawn os.posix_spawnp
        os.spawnl os.spawnle os.spawnlp os.spawnlpe os.spawnv os.spawnve os.spawnvp os.spawnvpe pty.spawn pty.fork
        multiprocessing.Barrier multiprocessing.Condition webbrowser.open webbrowser.open_new
        webbrowser.open_new_tab asyncio.create_subprocess_exec asyncio.create_subprocess_shell
    """,
)

# Importing one of these is enough to tell.
IMPORTS = _table(
    network="""
        requests httpx aiohttp urllib3 websockets websocket paramiko boto3 botocore openai anthropic googleapiclient
        playwright selenium yt_dlp pymongo redis psycopg psycopg2 pymysql flask uvicorn yfinance arxiv
        chembl_webresource_client huggingface_hub github slack_sdk tweepy stripe notion_client youtube_transcript_api
    """,
    subprocess="pdf2image pytesseract",
    native_code="ctypes tkinter turtle curses cffi torch tensorflow jax pdfplumber numba rdkit psutil",
)

# Compiled, or built on what is, and to be had as wheels for the sandbox.
WHEELS = set(
    """
    numpy pandas scipy matplotlib seaborn sklearn statsmodels PIL cv2 lxml reportlab docx pptx pydantic
    pydantic_core cryptography pyarrow polars h5py orjson regex tiktoken msgspec fitz pymupdf
    """.split()  # noqa: SIM905
)

# Distributions whose extension modules are only a faster way: they fall back to Python.
OPTIONAL_EXTENSIONS = {"pyyaml", "markupsafe", "charset-normalizer", "simplejson", "msgpack", "tomli", "wrapt"}

# Programs that are started only to reach the network.
NETWORK_PROGRAMS = {"curl", "wget", "gh", "glab"}

DYNAMIC = {"exec", "__import__", "importlib.import_module", "importlib.util.spec_from_file_location", "runpy"}


def prefixes(name: str) -> list[str]:
    """`a.b.c` gives `a`, `a.b` and `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[: index + 1]) for index in range(len(parts))]
