// Shows the sessions that `behaviorc compile` wrote into the page.

{
  const picker = element("sessions", HTMLSelectElement);
  const sessions = [...document.querySelectorAll("script[data-session]")];
  const open = () => {
    const text = sessions[picker.selectedIndex]?.textContent;
    if (text) timeline.open(JSON.parse(text));
    timeline.scroller.focus();
  };
  picker.append(...sessions.map((session) => new Option(session.getAttribute("data-session") ?? "")));
  picker.addEventListener("change", open);
  timeline.canvas.addEventListener("click", (click) => {
    const thing = timeline.layout.thingAt(...timeline.pointOf(click));
    if (thing) timeline.moveTo(thing, false);
  });
  open();
}
