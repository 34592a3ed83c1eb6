from django.contrib import admin


class Console(admin.AdminSite):
    site_header = site_title = "BridgeBeats"
    index_title = "Overview"
