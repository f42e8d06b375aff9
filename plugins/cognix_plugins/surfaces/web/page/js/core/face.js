// The face. It has one pose for each real state, and one short move on entering it.

import { svg } from "./dom.js";

const HEAD = "M14 1h4a13 13 0 0 1 13 13v4a13 13 0 0 1-13 13H5a4 4 0 0 1-4-4V14A13 13 0 0 1 14 1z";
const BLUE = "#4a5fe0";
const BLINK = "scaleY(0.2)";
const POSES = {
  ready: [BLUE, "M12 12.5v3M20 12.5v3M13 21q3 2 6 0"],
  listening: [BLUE, "M12 11.5v5M20 11.5v5M15.5 22h1", BLINK],
  thinking: [BLUE, "M15 9.5v3M23 9.5v3M15 20.5h4", "translate(-2px, 2px)"],
  acting: [BLUE, "M10.5 15.5v3M18.5 15.5v3M12.5 24h4", "translateX(3px)"],
  "needs-you": [
    "#b9700a",
    "M12 14.5v2M20 14.5v2M10 9.5q2-1.5 4 0M18 9.5q2-1.5 4 0M13.5 22q2.5 1.5 5 0",
    "rotate(-12deg)",
  ],
  news: [BLUE, "M12 11v4M20 11v4M16 20a1.6 1.6 0 1 0 .01 0", "translateY(-2px)"],
  done: ["#23875a", "M9.5 15q2.2-3.5 4.5 0M18 15q2.2-3.5 4.5 0M12 20q4 4 8 0", "translateY(2px)"],
  error: ["#cf3b54", "M12 13v2M20 13v2M13 22.5q3-2.5 6 0", "translateX(-2px)"],
  asleep: ["#767b8a", "M10 15.5h3.5M18.5 15.5H22M14.5 22h3"],
};
const MOVE_MS = 450;

export function face() {
  const head = svg("path", { d: HEAD });
  const features = svg("path", {
    fill: "none",
    stroke: "#fff",
    "stroke-width": 2.4,
    "stroke-linecap": "round",
    "transform-origin": "16 16",
  });
  const node = svg(
    "svg",
    { class: "face", viewBox: "0 0 32 32", "aria-hidden": "true" },
    head,
    features,
  );

  function show(pose) {
    const before = node.dataset.pose;
    if (pose === before) return;
    const [colour, drawing, move] = POSES[pose];
    node.dataset.pose = pose;
    head.setAttribute("fill", colour);
    features.setAttribute("d", drawing);
    if (before && move && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
      features.animate(
        { transform: ["none", move, "none"] },
        { duration: MOVE_MS, easing: "ease-out" },
      );
    }
  }

  show("ready");
  return { node, show };
}
