"""Headless Chromium and Firefox. They need `chromium` and `chromedriver`, and `firefox` and `geckodriver`, on PATH."""

import contextlib
import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
HOSTILE = "</script><script>document.title='hit'</script><img src=x onerror=\"document.title='hit'\"><!--{{7*7}}"


class Browser:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        self.is_chromium = isinstance(driver, webdriver.Chrome)

    def open(self, page, width=1280, height=800):
        """Firefox keeps its window's size."""
        self.driver.get("about:blank")
        if self.is_chromium:
            self.resize(width, height)
            self.faults()
        self.driver.get(page if isinstance(page, str) else page.as_uri())

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def faults(self, own=None):
        """Chromium's script errors, refused loads, and requests for anything but `own` or the page, since last time."""
        errors = [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]
        messages = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        urls = [each["params"]["request"]["url"] for each in messages if each["method"] == "Network.requestWillBeSent"]
        return errors + [url for url in urls if not url.startswith((own or self.driver.current_url, "data:"))]

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def find(self, selector):
        """Waits until it is on show."""
        return self.until(
            lambda: [x for x in self.driver.find_elements(By.CSS_SELECTOR, selector) if x.is_displayed()]
        )[0]

    def until(self, condition):
        return WebDriverWait(self.driver, 60, 0.03, [StaleElementReferenceException]).until(lambda _: condition())

    def click(self, selector):
        self.find(selector).click()

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)"
        return self.driver.execute_script(script, selector)

    @property
    def step(self):
        return int(self.texts("#count")[0].split()[0])

    @property
    def overflows(self):
        return self.driver.execute_script("const e = document.documentElement; return e.scrollWidth > e.clientWidth")


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        pytest.skip(f"{names[0]} is not on PATH")
    return found


@contextlib.contextmanager
def _offline():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        yield


@contextlib.contextmanager
def start_chromium(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser", "google-chrome")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in (*CHROMIUM_FLAGS, *as_root, f"--user-data-dir={folder / 'profile'}"):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with _offline(), webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver"))) as driver:
        yield Browser(driver, folder)


@contextlib.contextmanager
def start_firefox(folder):
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("-headless")
    preferences = {"network.dns.disabled": True, "browser.download.folderList": 2, "browser.download.dir": str(folder)}
    for name, value in preferences.items():
        options.set_preference(name, value)
    with _offline(), webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver"))) as driver:
        driver.set_window_size(1280, 900)
        yield Browser(driver, folder)
