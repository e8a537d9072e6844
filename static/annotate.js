// The annotator's page works without this. It adds shortcuts, retries, and no page loads.
"use strict";

const PATIENCE = 15000;
const LONGEST_WAIT = 8000;
const SETTLING = 150; // a key that bounces must not answer the next item unseen

const $ = (selector) => document.querySelector(selector);
const root = document.documentElement.classList;
const signs = new Set();
let busy = false;
let shownAt = 0;

root.add("scripted", "keys");

function pause(ms) {
  return new Promise((resume) => {
    setTimeout(resume, ms);
    addEventListener("online", resume, { once: true });
  });
}

// Sending twice is safe: the server takes one answer for each position.
async function send(body) {
  for (let wait = 500; ; wait = Math.min(2 * wait, LONGEST_WAIT)) {
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), PATIENCE);
    try {
      const reply = await fetch(location.href, { method: "POST", body, signal: abort.signal });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      if (page.querySelector("#stage")) return page;
    } catch {
      // Offline, or too slow. Like a server's error page, that is a reason to try again.
    } finally {
      clearTimeout(timer);
    }
    $("#connection").textContent = "Not saved yet. Keep this page open: it will keep trying.";
    await pause(wait * (0.5 + Math.random()));
  }
}

function show(page) {
  const wasOpen = $("#instructions")?.open;
  $("#stage").replaceWith(page.querySelector("#stage"));
  document.title = page.title;
  if (wasOpen && $("#instructions")) $("#instructions").open = true;
  if ($("#shortcuts")) $("#shortcuts").checked = root.contains("keys");
  $("h1").focus(); // so that a screen reader starts on the new item
  shownAt = performance.now();
  dispatchEvent(new Event("shown"));
  // Only just after finishing: someone who comes back later may have come to withdraw.
  if (window === window.top && $("#stage[data-live] [data-onwards]")) location.assign($("[data-onwards]").href);
}

addEventListener("submit", async (event) => {
  if (!$("#stage[data-live]")) return;
  event.preventDefault();
  if (busy) return;
  busy = true;
  const body = new URLSearchParams(new FormData(event.target));
  const button = event.submitter;
  if (button?.name) body.set(button.name, button.value);
  button?.classList.add("sending");
  if (body.has("label")) signs.forEach((sign) => body.set(sign, "1"));
  const page = await send(body);
  // A report must not undo the answer that is being put together.
  const remark = body.has("report") && page.querySelector("#stage > [role=alert]");
  if (remark) event.target.closest("details").replaceWith(remark);
  else show(page);
  $("#connection").textContent = "";
  if (!body.has("report")) signs.clear();
  busy = false;
});

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, input:not([type=checkbox])");
  const isOwnKey = event.key === "Enter" && event.target.matches("button, summary, a, select");
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping || isOwnKey) return;
  if (!root.contains("keys") || event.repeat || performance.now() - shownAt < SETTLING) return;
  for (const button of document.querySelectorAll("[aria-keyshortcuts]")) {
    if (button.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase()) {
      event.preventDefault();
      button.click();
    }
  }
});

addEventListener("change", (event) => {
  if (event.target.id === "shortcuts") root.toggle("keys", event.target.checked);
});

function notice(sign) {
  if ($("#stage[data-watched]")) signs.add(sign);
}
addEventListener("copy", () => {
  const parts = document.querySelectorAll("#stimulus, .choices");
  if ([...parts].some((part) => getSelection().containsNode(part, true))) notice("copied");
});
addEventListener("blur", () => notice("left_tab"));
document.addEventListener("visibilitychange", () => document.hidden && notice("left_tab"));

addEventListener("beforeunload", (event) => {
  if (busy && $("#connection").textContent) event.preventDefault();
});
