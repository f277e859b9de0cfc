"""Clicks and scrolls a page that is open in the browser, so that it loads more of its rows."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from ...net.request import Rendering

Settle = Callable[[float], Awaitable[None]]  # It waits until the page has made no request for so long.
# So long without a request, and a page or a click on it has done its work.
QUIET_SECONDS = 0.5
_STEP_SECONDS = 0.15
# It looks and clicks in one step, since Playwright would wait for a button that has gone in between.
_CLICK_IF_THERE = """([button], mayClick) => {
  if (!button || button.matches(":disabled, [aria-disabled=true]")) return false;
  if (mayClick) button.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, composed: true}));
  return true;
}"""
_IDLE_CLICKS = 3
_MARKUP_HAS_CHANGED = """() => {
  const before = window.ifishMarkup;
  window.ifishMarkup = document.documentElement.innerHTML;
  return before !== window.ifishMarkup;
}"""
# A list may scroll in a box of its own. This also tells whether the page has grown since the last time.
_SCROLL_TO_END = """() => {
  const all = [...document.querySelectorAll("*")];
  const scrolls = (box) => box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY);
  for (const box of all.filter(scrolls)) box.scrollTop = box.scrollHeight;
  window.scrollTo(0, document.documentElement.scrollHeight);
  const before = window.ifishSize;
  window.ifishSize = `${all.length} ${document.documentElement.scrollHeight}`;
  return before !== window.ifishSize;
}"""


async def load_more(page: Any, how: Rendering, settle: Settle) -> bool:
    """Returns whether the page still has more after the most steps."""
    has_more = bool(how.click) and await _click_through(page, how, settle)
    if how.scroll is True:
        return await _scroll_through(page, how, settle) or has_more
    for _ in range(how.scroll):
        await page.evaluate(_SCROLL_TO_END)
        await settle(_STEP_SECONDS)
    if has_more or how.scroll:  # The last step may not have done its work yet.
        await settle(QUIET_SECONDS)
    return has_more


async def _click_through(page: Any, how: Rendering, settle: Settle) -> bool:
    button = page.locator(f"css={how.click}").locator("visible=true").first
    idle_clicks = 0
    for clicks in range(how.max_clicks + 1):
        may_click = clicks < how.max_clicks
        if not await button.evaluate_all(_CLICK_IF_THERE, may_click):
            await settle(QUIET_SECONDS)  # A button may be disabled while its rows are on their way.
            if not await button.evaluate_all(_CLICK_IF_THERE, may_click):
                return False
        if not may_click:
            break
        await settle(_STEP_SECONDS)
        # Some pages keep the button when they have no more.
        idle_clicks = 0 if await _changes(page, _MARKUP_HAS_CHANGED, settle) else idle_clicks + 1
        if idle_clicks == _IDLE_CLICKS:
            return False
    return True


async def _scroll_through(page: Any, how: Rendering, settle: Settle) -> bool:
    await page.evaluate(_SCROLL_TO_END)
    for _ in range(how.max_clicks + 1):
        await settle(_STEP_SECONDS)
        if not await _changes(page, _SCROLL_TO_END, settle):
            return False
    return True


async def _changes(page: Any, test: str, settle: Settle) -> bool:
    """Runs a script that tells of a change, and again a little later, since a page may wait before it adds rows."""
    if await page.evaluate(test):
        return True
    await settle(QUIET_SECONDS)
    return bool(await page.evaluate(test))
