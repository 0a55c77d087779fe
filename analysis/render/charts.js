// Draws the page's line charts with BokehJS, from the data of page_charts.py.
// Users' labels reach the page only as textContent, or as ticks, in which Bokeh reads no TeX.
(() => {
  const SOFT = "#555e68", RULE = "#dde1e6", WASH = "#f4f6f8";
  const LEFT_PX = 66, LANE_PX = 9, POINTER_PX = 2, MOST_DRAWN = 1200;
  const readout = document.getElementById("readout");
  const hiddenSystems = new Set(), panels = [];

  // Bokeh would take a pause of 0.3 s before a drag for a long press, and ignore the drag.
  Bokeh.require("core/ui_gestures").UIGestures.press_threshold = 3_600_000;

  // Words

  const digits = (value, options) => value.toLocaleString("en", {maximumSignificantDigits: 4, ...options});
  const twoDigits = value => String(Math.floor(value)).padStart(2, "0");
  const clock = s => `${Math.floor(s / 3600)}:${twoDigits(s / 60 % 60)}:${twoDigits(s % 60)}`;
  const latency = us => us < 1e3 ? `${digits(us)} µs` : us < 1e6 ? `${digits(us / 1e3)} ms` : `${digits(us / 1e6)} s`;
  const span = (words, low, high) => [...new Set([words(low), words(high)])].join(" to ");

  function wordsFor(axis, isTick = false) {
    if (axis.marks.length) {
      return value => axis.marks.reduce((a, b) => Math.abs(b[0] - value) < Math.abs(a[0] - value) ? b : a)[1];
    }
    return {
      "time": s => axis.end > 300 ? clock(s) : `${digits(s)} s`,
      "µs": latency,
      "share": share => `${digits(100 * share)}%`,
      "as one in N": n => `${Number((100 - 100 / n).toFixed(Math.ceil(Math.log10(n))))}%`,
    }[axis.unit] ?? (value => digits(value, isTick ? {notation: "compact"} : {maximumSignificantDigits: 9}));
  }

  // Series over time: stretch i runs from edges[i] to edges[i + 1], between low[i] and high[i].

  function unpack(series) {
    series.high ??= series.low;
    series.edges = [0];
    series.low.forEach((_, i) => series.edges.push(series.edges[i] + (series.lengths?.[i] ?? 1)));
  }

  function overlapping({edges, low}, start, end) {
    const found = [];
    for (let i = 0; i < low.length && edges[i] < end; i++) {
      if (edges[i + 1] > start) found.push(i);
    }
    return found;
  }

  function extremes(values) {
    const known = values.filter(Number.isFinite);
    return known.length ? [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))] : null;
  }

  // The stretches in view. More than a screen can show are slow to draw, so those are joined.
  function inView(series, start, end) {
    const {edges, low, high} = series, seen = overlapping(series, start - 1, end + 1), joined = [];
    const step = seen.length > MOST_DRAWN ? 2 * (end - start) / MOST_DRAWN : 1;
    for (const i of seen) {
      const last = joined.at(-1), next = {left: edges[i], right: edges[i + 1], bottom: low[i] ?? NaN, top: high[i] ?? NaN};
      if (last && Math.floor(last.left / step) === Math.floor(next.left / step)) {
        [last.bottom, last.top] = extremes([last.bottom, last.top, next.bottom, next.top]) ?? [NaN, NaN];
        last.right = next.right;
      } else {
        joined.push(next);
      }
    }
    return joined;
  }

  // Panels

  const source = (...names) => new Bokeh.ColumnDataSource({data: columns([], ...names)});
  const fields = (...names) => Object.fromEntries(names.map(name => [name, {field: name}]));
  const SIDES = ["left", "right", "bottom", "top"];
  const columns = (rows, ...names) => Object.fromEntries(names.map(name => [name, rows.map(row => row[name])]));
  const isBanded = line => Boolean(line.lengths) || line.low?.length > MOST_DRAWN;
  const isShown = series => !hiddenSystems.has(series.system);
  const range = (start, end, more) => new Bokeh.Range1d({start, end, reset_start: start, reset_end: end, ...more});

  class Words extends Bokeh.TickFormatter {
    doFormat(ticks) { return ticks.map(this.words); }
  }

  function label(axis, grid, described) {
    const ticker = described.marks.length ? new Bokeh.FixedTicker({ticks: described.marks.map(([at]) => at)})
      : described.end ? new Bokeh.AdaptiveTicker({base: 60, mantissas: [1, 2, 5, 10, 15, 30], min_interval: 1})
      : axis.ticker;
    ticker.setv({num_minor_ticks: 0, desired_num_ticks: described.end && innerWidth > 700 ? 8 : 4});
    axis.setv({
      ticker,
      formatter: Object.assign(new Words(), {words: wordsFor(described, true)}),
      major_label_policy: new Bokeh.NoOverlap(),
      major_label_text_color: SOFT,
      major_label_text_font: "system-ui, sans-serif",
      major_tick_line_color: null,
      axis_line_color: null,
    });
    grid.setv({ticker, grid_line_color: RULE});
  }

  function newPlot(x, y, x_range) {
    const zoom = new Bokeh.BoxZoomTool({dimensions: x.end ? "width" : "both"});
    const plot = Bokeh.Plotting.figure({
      x_range, y_range: range(1, 10),
      x_axis_type: x.log ? "log" : "linear", y_axis_type: y.log ? "log" : "linear",
      sizing_mode: "stretch_both", min_border_left: LEFT_PX, min_border_top: 7,
      title: null, outline_line_color: null, context_menu: null,
      tools: [zoom, x.end ? "xpan" : "pan", x.end ? "xzoom_out" : "zoom_out", "reset"],
      // A finger scrolls the page until a tool is chosen.
      active_drag: matchMedia("(pointer: coarse)").matches ? null : zoom,
    });
    plot.toolbar.logo = null;
    label(plot.xaxes[0], plot.xgrids[0], x);
    label(plot.yaxes[0], plot.ygrids[0], y);
    return plot;
  }

  function fit(plot, axis, heights) {
    const [low, high] = extremes(heights) ?? [1, 1];
    const [start, end] = axis.log
      ? [0.95 * 10 ** Math.floor(Math.log10(low)), 1.05 * 10 ** (Math.floor(Math.log10(high)) + 1)]
      : [Math.min(low, 0), high > 0 ? high : 1];
    const margin = axis.log ? 0 : 0.04 * (end - start);  // or the frame would cut a line at zero
    const ends = {start: start - margin, end: end + margin};
    plot.y_range.setv({...ends, reset_start: ends.start, reset_end: ends.end});
  }

  // Each of the three kinds of series adds its glyphs to a plot. Its `show` gives them their data
  // and returns the heights in view, and its `read` tells what is under the pointer.

  function curve(plot, line, chart) {
    const points = source("x", "y"), whiskers = source("x0", "y0", "y1"), color = line.colour;
    plot.line({...fields("x", "y"), source: points, color, line_width: 1.7, line_dash: line.dashes});
    if (line.dots) plot.scatter({...fields("x", "y"), source: points, color, size: 5});
    if (line.spread.length) plot.segment({...fields("x0", "y0", "y1"), x1: {field: "x0"}, source: whiskers, color});
    const place = chart.x.log ? Math.log : Number, [across, up] = [chart.x, chart.y].map(axis => wordsFor(axis));
    return {
      show() {
        const [x, y, spread] = isShown(line) ? [line.x, line.y, line.spread] : [[], [], []];
        points.data = {x, y};
        whiskers.data = {x0: x.slice(0, spread.length), y0: spread.map(ends => ends[0]), y1: spread.map(ends => ends[1])};
        return [...y, ...spread.flat()];
      },
      read(at) {
        const isLevel = line.y.every(y => y === line.y[0]), isUpright = line.x.every(x => x === line.x[0]);
        if (!line.dots || chart.x.end) {
          if (isLevel) return [{...line, value: up(line.y[0])}];
          if (isUpright) return [];
        }
        const distances = line.x.map(x => Math.abs(place(x) - place(at))), i = distances.indexOf(Math.min(...distances));
        const [low, high] = line.spread[i] ?? [];
        return [{...line, value: up(line.y[i]) + (low < high ? ` (${span(up, low, high)})` : ""), where: across(line.x[i])}];
      },
    };
  }

  function timeline(plot, line, chart) {
    unpack(line);
    const {edges, low, high, colour: color} = line;
    const outline = source("x", "bottom", "top"), band = source(...SIDES), lone = source("x", "y");
    const settling = line.settling && plot.vstrip({x0: [line.settling[0]], x1: [line.settling[1]], fill_color: color, fill_alpha: 0.13, line_color: null});
    plot.quad({...fields(...SIDES), source: band, fill_color: color, fill_alpha: 0.25, line_color: null});
    for (const field of isBanded(line) ? ["bottom", "top"] : ["bottom"]) {
      plot.line({...fields("x"), y: {field}, source: outline, color, line_width: 1.4, line_dash: line.dashes, line_join: "bevel"});
    }
    plot.scatter({...fields("x", "y"), source: lone, color, size: 3});
    return {
      show(start, end) {
        const seen = isShown(line) ? inView(line, start, end) : [];
        // A second is drawn at its middle, and a longer stretch from its first middle to its last.
        const points = seen.flatMap(each => [...new Set([each.left + 0.5, each.right - 0.5])].map(x => ({x, ...each})));
        outline.data = columns(points, "x", "bottom", "top");
        band.data = columns(seen.filter(each => each.bottom < each.top), ...SIDES);
        const alone = seen.filter((each, i) => !isNaN(each.top) && isNaN(seen[i - 1]?.top) && isNaN(seen[i + 1]?.top));
        lone.data = {x: alone.map(each => each.left + 0.5), y: alone.map(each => each.top)};
        if (settling) settling.visible = isShown(line);
        return seen.flatMap(each => [each.bottom, each.top]);
      },
      read(at, reach) {
        const seen = overlapping(line, at - reach, at + reach), found = extremes(seen.flatMap(i => [low[i], high[i]]));
        if (!seen.length) return [];
        const where = span(wordsFor(chart.x), edges[seen[0]], edges[seen.at(-1) + 1]);
        return [{...line, value: found ? span(wordsFor(chart.y), ...found) : "none", where}];
      },
    };
  }

  function strip(plot, lane, chart) {
    unpack(lane);
    const {edges, low: percents, colour, floor} = lane, boxes = source(...SIDES);
    // The outline of a mark shows it, however short it is.
    plot.quad({...fields(...SIDES), source: boxes, fill_color: colour, line_color: lane.marks ? colour : null, line_width: 1.5});
    return {
      show(start, end) {
        const seen = isShown(lane) ? overlapping(lane, start, end).filter(i => percents[i]) : [];
        boxes.data = {
          left: seen.map(i => edges[i]), right: seen.map(i => edges[i + 1]),
          bottom: seen.map(() => floor + 0.1), top: seen.map(i => floor + 0.1 + 0.8 * percents[i] / 100),
        };
        return [];
      },
      read(at, reach) {
        const seen = overlapping(lane, at - reach, at + reach), busy = seen.filter(i => percents[i]);
        if (!busy.length) return [];
        const told = lane.marks ? busy : seen;
        const share = lane.marks ? "" : ` ${span(percent => `${percent}%`, ...extremes(told.map(i => percents[i])))}`;
        return [{...lane, value: lane.kind + share, where: span(wordsFor(chart.x), edges[told[0]], edges[told.at(-1) + 1])}];
      },
    };
  }

  function element(tag, text) {
    return Object.assign(document.createElement(tag), {textContent: text});
  }

  function showReadout(rows, {clientX, clientY}) {
    const places = new Set(rows.map(row => row.where).filter(Boolean));
    readout.replaceChildren(element("b", places.size === 1 ? [...places][0] : ""), ...rows.map(row => {
      const shown = element("div", "");
      shown.style.borderColor = row.colour;
      shown.append(element("span", row.name), element("b", row.value), element("i", places.size > 1 ? row.where ?? "" : ""));
      return shown;
    }));
    readout.hidden = !rows.length;
    const {offsetWidth: width, offsetHeight: height} = readout, room = document.documentElement;
    readout.style.left = `${Math.max(clientX + 16 + width < room.clientWidth ? clientX + 16 : clientX - 16 - width, 0)}px`;
    readout.style.top = `${Math.max(Math.min(clientY + 12, room.clientHeight - height), 0)}px`;
  }

  // `zoom` is the part of the x axis in view, and the panels that share it.
  async function addPanel(holder, chart, zoom, allSeries, y, arrange) {
    const [start, end] = zoom.whole;
    const plot = newPlot(chart.x, y, range(start, end, {bounds: zoom.whole, min_interval: chart.x.end && Math.min(2, end)}));
    plot.x_range.setv(zoom.shown);
    const drawn = allSeries.map(series => [series, (series.kind ? strip : series.low ? timeline : curve)(plot, series, chart)]);
    const cursor = new Bokeh.Span({dimension: "height", location: null, line_color: SOFT, level: "overlay"});
    plot.add_layout(cursor);
    const redraw = () => arrange(plot, drawn.flatMap(([, each]) => each.show(zoom.shown.start, zoom.shown.end)));
    const panel = {plot, cursor, redraw, systems: allSeries.map(series => series.system)};
    panels.push(panel);
    zoom.panels.push(panel);
    redraw();

    // Bokeh's tools set the y range after the x range, so this waits for them to finish.
    plot.x_range.change.connect(() => queueMicrotask(() => {
      const {start, end} = plot.x_range;
      if (!chart.x.end || (start === zoom.shown.start && end === zoom.shown.end)) return;
      zoom.shown = {start, end};
      for (const other of zoom.panels) {
        other.plot.x_range.setv(zoom.shown);
        other.redraw();
      }
    }));
    holder.addEventListener("dblclick", () => plot.reset.emit());

    const view = await Bokeh.Plotting.show(plot, holder);
    const point = at => zoom.panels.forEach(other => other.cursor.location = at);
    const leave = () => { readout.hidden = true; point(null); };
    const read = event => {
      const box = view.el.getBoundingClientRect(), {bbox, x_scale} = view.frame, sx = event.clientX - box.left;
      if (!bbox.contains(sx, event.clientY - box.top)) return leave();
      // Zoomed out, the pointer covers many seconds, and must find a stall in any of them.
      const at = x_scale.invert(sx), reach = x_scale.invert(sx + POINTER_PX) - at;
      showReadout(drawn.flatMap(([series, each]) => isShown(series) ? each.read(at, reach < 0.5 ? 1e-6 : reach) : []), event);
      point(at);
    };
    holder.addEventListener("pointermove", read, true);
    holder.addEventListener("pointerdown", read, true);
    holder.addEventListener("pointerleave", event => event.pointerType === "touch" || leave());
    holder.dataset.drawn = plot.id;
  }

  function addStrips(holder, chart, zoom) {
    const kinds = [...new Set(chart.strips.map(lane => lane.kind))], marks = [];
    let top = 0;
    for (const kind of kinds.reverse()) {
      const lanes = chart.strips.filter(lane => lane.kind === kind).reverse();
      marks.push([top + lanes.length / 2, kind]);
      lanes.forEach((lane, i) => lane.floor = top + i);
      top += lanes.length + 1;
    }
    holder.style.height = `${LANE_PX * top + 14}px`;
    return addPanel(holder, chart, zoom, chart.strips, {marks}, plot => {
      plot.y_range.setv({start: -0.5, end: top - 0.5, reset_start: -0.5, reset_end: top - 0.5});
      plot.setv({toolbar_location: null, min_border_right: 30, background_fill_color: WASH});
      plot.yaxes[0].setv({major_label_text_font_size: "9.5px", major_label_standoff: 0});
      plot.xaxes[0].visible = plot.ygrids[0].visible = false;
    });
  }

  function wholeRange({x, lines}) {
    if (x.end) return [0, x.end];
    const [low, high] = extremes([...lines.flatMap(line => line.x), ...x.marks.map(([at]) => at)]);
    if (x.log) return [low / 1.15, high * 1.15];
    const start = x.marks.length ? low : 0, margin = 0.03 * (high - start || 1);
    return [start - margin, high + margin];
  }

  async function draw(figure) {
    const chart = charts[figure.dataset.chart];
    figure.querySelector(".banded").hidden = !chart.lines.some(isBanded);
    if (chart.strips.length) await addStrips(figure.querySelector(".strips"), chart, chart.zoom);
    await addPanel(figure.querySelector(".plot"), chart, chart.zoom, chart.lines, chart.y, (plot, heights) => fit(plot, chart.y, heights));
  }

  const charts = JSON.parse(document.getElementById("chart-data").textContent);
  charts.forEach((chart, number) => {
    const whole = wholeRange(chart);
    chart.zoom = chart.leads ? {whole, shown: {start: whole[0], end: whole[1]}, panels: []} : charts[number - 1].zoom;
  });

  // A chart in a closed section has no size, and a page can hold hundreds. Each is drawn once its
  // section is open, one at a time and the nearest first, so that the page stays responsive.
  const waiting = new Set();
  let isDrawing = false;
  const watcher = new IntersectionObserver(async entries => {
    entries.forEach(({target, isIntersecting}) => isIntersecting ? waiting.add(target) : waiting.delete(target));
    if (isDrawing) return;
    isDrawing = true;
    while (waiting.size) {
      const distance = figure => Math.abs(figure.getBoundingClientRect().top);
      const next = [...waiting].reduce((a, b) => distance(b) < distance(a) ? b : a);
      waiting.delete(next);
      watcher.unobserve(next);
      await draw(next).catch(reportError);
    }
    isDrawing = false;
  }, {rootMargin: "1000000px"});
  document.querySelectorAll("[data-chart]").forEach(figure => watcher.observe(figure));

  const buttons = document.querySelectorAll(".legend button");
  buttons.forEach(button => button.addEventListener("click", () => {
    const system = Number(button.dataset.system);
    if (!hiddenSystems.delete(system)) hiddenSystems.add(system);
    buttons.forEach(other => other.setAttribute("aria-pressed", !hiddenSystems.has(Number(other.dataset.system))));
    panels.filter(panel => panel.systems.includes(system)).forEach(panel => panel.redraw());
  }));

  addEventListener("scroll", () => readout.hidden = true);
  addEventListener("beforeprint", () => document.querySelectorAll("[data-drawn]").forEach(holder => {
    holder.style.setProperty("--drawn", Bokeh.index[holder.dataset.drawn].bbox.width);
  }));
})();
