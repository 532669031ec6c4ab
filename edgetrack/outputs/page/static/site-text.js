// The site file's text. The run writes and checks it, so that the page need not know the rules.

import { byId, pause, say } from "./dom.js";
import { Refusal, ask } from "./server.js";

export class SiteText {
  requests = 0;

  constructor(allCards) {
    this.allCards = allCards;
    byId("copy").onclick = async () => {
      byId("site").select();
      if (!document.execCommand("copy")) return; // navigator.clipboard needs HTTPS
      say(byId("copy"), "Copied");
      await pause(1500);
      say(byId("copy"), "Copy");
    };
    byId("download").onclick = () => {
      const href = `data:application/toml,${encodeURIComponent(byId("site").value)}`;
      Object.assign(document.createElement("a"), { href, download: "site.toml" }).click();
    };
  }

  async update() {
    const request = ++this.requests;
    const drawn = this.allCards()
      .filter((card) => card.drafts)
      .map((card) => [card.name, card.drafts.filter((shape) => !shape.unfinished)]);
    let [text, refusal] = ["", ""];
    try {
      text = await (await ask("site.toml", { method: "POST", body: JSON.stringify(Object.fromEntries(drawn)) })).text();
    } catch (error) {
      refusal = error instanceof Refusal ? error.message : "edgetrack does not answer. Your drawing is kept.";
    }
    if (request !== this.requests) return;
    byId("site").value = text;
    byId("site").hidden = byId("copy").disabled = byId("download").disabled = !text;
    say(byId("refusal"), refusal && refusal[0].toUpperCase() + refusal.slice(1));
  }
}
