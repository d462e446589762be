// Shows the evidence on the chosen pair. Users' text is only ever set as textContent.
"use strict";
const byId = (id) => document.getElementById(id);
const { gains, rates, facts } = JSON.parse(byId("pair").dataset.study);
const [source, target, cells] = ["source", "target", "cells"].map(byId);
const signed = (gain) => (gain < 0 ? "−" : "+") + Math.abs(gain).toFixed(4);
const MAX_EVIDENCE = 6;

function show() {
  const [s, t] = [source.selectedIndex, target.selectedIndex];
  const gain = gains[s][t];
  const others = gains.filter((row, at) => at !== s && row[t] !== null).map((row) => row[t]);
  const shown = { answer: s !== t, helped: gain > 0, hurt: gain !== null && gain <= 0, tried: gain !== null, untried: gain === null, rivals: others.length > 0 };
  for (const id in shown) byId(id).hidden = !shown[id];
  byId("gain").textContent = signed(gain);
  byId("others").textContent = signed(others.reduce((a, b) => a + b, 0) / others.length);
  byId("picked").setAttribute("x", t);
  byId("picked").setAttribute("y", s);

  let listed = 0;
  for (const item of byId("evidence").children) {
    const { members, rate, mean } = item.dataset;
    const share = members ? null : rates[rate][s][t];
    const present = members ? members[t] === "1" : share > Number(mean);
    item.hidden = members ? members[s] !== "1" || ++listed > MAX_EVIDENCE : share === null;
    item.querySelector(".present").hidden = !present;
    item.querySelector(".absent").hidden = present;
    if (!members) item.querySelector("b").textContent = share + "%";
  }
  for (const group of document.querySelectorAll("[data-holders]")) {
    const held = facts.filter(([, members]) => members[s] + members[t] === group.dataset.holders);
    const item = ([phrase]) => Object.assign(document.createElement("li"), { textContent: phrase });
    group.hidden = held.length === 0;
    group.querySelector("ul").replaceChildren(...held.map(item));
  }
}

// The source and the target under the pointer.
function pairAt({ clientX, clientY }) {
  const box = cells.getBoundingClientRect();
  const index = (share) => Math.max(0, Math.min(gains.length - 1, Math.floor(share * gains.length)));
  return [index((clientY - box.top) / box.height), index((clientX - box.left) / box.width)];
}

cells.onclick = (event) => {
  [source.selectedIndex, target.selectedIndex] = pairAt(event);
  show();
};
cells.onmousemove = (event) => {
  const [s, t] = pairAt(event);
  const gain = gains[s][t] === null ? "" : ": " + signed(gains[s][t]);
  cells.firstChild.textContent = `${source.options[s].text} → ${target.options[t].text}${gain}`;
};
// A browser restores the choices when the page is reloaded, but only after this script has run.
source.onchange = target.onchange = window.onpageshow = show;
