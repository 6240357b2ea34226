"""A small web shop whose cart ignores the quantity, and a scenario that shows it."""

from tests.support import Repo

SERVER = """\
import json, os, sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Shop(SimpleHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        print("got", sent.decode())
        self.send_response(200 if self.path == "/login" else 503)
        self.send_header("Set-Cookie", "sid=" + "c00k1e" * 3)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": "t0ken" * 4}).encode())


with open(os.environ["OUT"] + "/pids", "a") as pids:
    print(os.getpid(), file=pids)
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
"""
PAGE = """\
<!doctype html><meta charset="utf-8"><title>Shop</title>
<body style="font: 20px sans-serif; margin: 2em">
<h1>Tea shop</h1>
<p><label>Size <select id="size"><option value="4">Small<option value="10">Large</select></label>
<label>Quantity <input id="quantity" value="1"></label> <button id="add">Add</button>
<p role="status" id="total">Total: $0</p>
<form id="login"><label>PIN <input id="pin" type="password"></label></form>
<script src="cart.js"></script>
"""
CART = """\
const byId = (id) => document.getElementById(id);
function total(price, quantity) {
  return price;
}
byId("add").onclick = () => {
  byId("total").textContent = "Total: $" + total(+byId("size").value, +byId("quantity").value);
};
byId("login").onsubmit = async (event) => {
  event.preventDefault();
  const body = new URLSearchParams({ code: byId("pin").value });
  const { access_token } = await (await fetch("/login", { method: "POST", body })).json();
  console.log("signed in", byId("pin").value, access_token, document.cookie);
  await fetch("/orders", { method: "POST", body: "{}", headers: { "X-Api-Key": "k3y" + "9".repeat(9) } });
  history.pushState(null, "", "/account");
};
"""
SECRETS = ("c00k1e" * 3, "t0ken" * 4, "k3y" + "9" * 9)
APP = "app:\n  start: [python, server.py, $PORT]\n"
SCENARIO = f"""\
{APP}timeout: 1.5s
steps:
  - goto: /
  - select: {{label: Size, option: Large}}
  - fill: {{label: Quantity, value: 3}}
  - click: {{role: button, name: Add}}
  - expect_text: {{role: status, equals: "Total: $30"}}
  - expect_no_console_errors: true
"""
MEND = "sed -i.old 's/return price;/return price * quantity;/' cart.js && rm cart.js.old"


def shop(path):
    repo = Repo.empty(path)
    files = {"server.py": SERVER, "index.html": PAGE, "cart.js": CART, "cart.yml": SCENARIO}
    for name, text in files.items():
        repo.write(name, text)
    repo.write("check.sh", "test -s index.html\n")
    repo.configure()
    repo.commit()
    return repo
