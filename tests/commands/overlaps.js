// Puts in the title how many of the charts' labels overlap another or leave their chart.
for (const section of document.querySelectorAll("details")) section.open = true;
const problems = [];
let labels = 0;
for (const chart of document.querySelectorAll("svg")) {
    const frame = chart.getBoundingClientRect();
    const boxes = [...chart.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
    labels += boxes.length;
    boxes.forEach(([text, a], i) => {
        if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1) problems.push(`${text} is cut`);
        for (const [other, b] of boxes.slice(0, i))
            if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom) problems.push(`${text} is over ${other}`);
    });
}
if (document.documentElement.scrollWidth > innerWidth) problems.push("the page is too wide");
document.title = `${labels} labels, ${problems.length} problems: ${problems.slice(0, 9).join("; ")}`;
document.body.remove();
