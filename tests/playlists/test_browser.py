from playwright.sync_api import expect


def test_a_playlist_pasted_on_the_home_page_becomes_a_job(page, site, engine, simulator):
    engine.enable("spotify", "deezer", keyless=True)
    catalogue = simulator.catalogue
    ids = [catalogue.track(number).id("spotify") for number in range(31)]
    page.context.add_cookies([site.session_cookie()])
    page.goto(site.url)
    page.get_by_placeholder("Paste a link").fill(simulator.add_playlist("spotify", "<b>Road</b> trip", ids))
    page.get_by_role("button", name="Find links").click()
    page.get_by_role("link", name="Look up every song").click()
    page.get_by_role("button", name="Start job").click()
    expect(page.get_by_text("Started a job of 30 rows.")).to_be_visible()
    expect(page.get_by_text("<b>Road</b> trip: got 30 of 31 songs")).to_be_visible()
