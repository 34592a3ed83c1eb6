from django.contrib import admin
from django.urls import include, path

admin.autodiscover()

urlpatterns = [path("", include("bridgebeats.web.urls")), path("admin/", admin.site.urls)]

handler400 = handler403 = handler404 = "bridgebeats.web.errors.client_error"
handler500 = "bridgebeats.web.errors.server_error"
