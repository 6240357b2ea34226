// Sends the actions of `ui --control`. The server answers with a dialog to show, or with nothing.
"use strict";
const dialog = document.getElementById("dialog");
let isBusy = false;

function show(markup) {
  dialog.innerHTML = markup; // escaped by the server
  if (!dialog.open) dialog.showModal();
  // The heading takes the focus, so that a held Enter confirms nothing.
  dialog.querySelector("h2").focus();
}

function showProblem(text) {
  show(`<div class="stack"><h2 id="dialog-title" tabindex="-1">That did not work</h2><p></p>
    <p class="buttons"><button data-close>Close</button></p></div>`);
  dialog.querySelector("p").textContent = text;
}

async function act(button) {
  const { action, ...fields } = button.dataset;
  const bug = document.getElementById("bug");
  if (action === "preview" || action === "repair") fields.bug = bug.value;
  const answer = await fetch(`actions/${action}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    referrerPolicy: "same-origin", // under the page's own policy, a browser may send `Origin: null`
    body: JSON.stringify(fields),
  });
  const text = await answer.text();
  if (answer.status === 204) dialog.close();
  else if (answer.headers.get("Content-Type").startsWith("text/html")) show(text);
  else showProblem(text);
}

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  if (button && "close" in button.dataset) return dialog.close();
  // The second click of a double click would land on what the first has turned the button into.
  if (!button?.dataset.action || isBusy || event.detail > 1) return;
  if (button.form && !button.form.reportValidity()) return;
  isBusy = true;
  button.setAttribute("aria-busy", "true");
  try {
    await act(button);
  } catch {
    showProblem("The server did not answer, so it is not known whether that was done.");
  } finally {
    isBusy = false;
    button.removeAttribute("aria-busy");
  }
});

// A repair's output follows its end, unless the reader has scrolled back.
let isFollowing = true;
const repairOutput = () => document.getElementById("repair-output");
function noteScroll({ target }) {
  if (target === repairOutput()) isFollowing = target.scrollHeight - target.scrollTop - target.clientHeight < 24;
}
function follow() {
  if (isFollowing) repairOutput()?.scrollTo(0, repairOutput().scrollHeight);
}
content.addEventListener("scroll", noteScroll, true);
new MutationObserver(follow).observe(content, { subtree: true, childList: true, characterData: true });
